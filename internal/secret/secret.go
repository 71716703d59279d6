// Package secret keeps credentials out of what users and logs are shown.
package secret

import (
	"slices"
	"strings"
)

// Masked stands in for a secret.
const Masked = "***"

var secretWords = []string{"secret", "token", "password", "credential", "key", "connection-string", "sas", "signer.endpoint", "authorization"}

// IsSecret reports whether an option or property of this name may hold a credential. When in doubt, it does.
func IsSecret(name string) bool {
	name = strings.ToLower(name)
	if strings.HasPrefix(name, "header.") {
		return true
	}
	if name == "authorization_type" {
		return false
	}
	return slices.ContainsFunc(secretWords, func(word string) bool { return strings.Contains(name, word) })
}

// MaskAll returns a copy of the properties, never nil, in which every secret is Masked.
func MaskAll(properties map[string]string) map[string]string {
	masked := make(map[string]string, len(properties))
	for name, value := range properties {
		if IsSecret(name) {
			value = Masked
		}
		masked[name] = value
	}
	return masked
}

// Scrub masks the secrets in text that came from a server, which may have echoed them.
func Scrub(text string, secrets ...string) string {
	const shortest = 4 // masking anything shorter would garble the text
	for _, secret := range secrets {
		if len(secret) >= shortest {
			text = strings.ReplaceAll(text, secret, Masked)
		}
	}
	return text
}

// Values returns the secrets among the properties.
func Values(properties map[string]string) []string {
	var values []string
	for name, value := range properties {
		if IsSecret(name) {
			values = append(values, value)
		}
	}
	return values
}
