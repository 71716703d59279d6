// Package browser tests examples/browser in headless Chromium. Its tests need the build tag "peers".
package browser
