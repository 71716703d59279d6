package rest

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"

	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

type signature struct {
	URI     string
	Headers http.Header
}

// sign has the catalog sign an S3 request. It implements blobio.Access.SignS3.
func (a *access) sign(req *http.Request, region string) error {
	req.Header.Set("X-Amz-Content-Sha256", "UNSIGNED-PAYLOAD")
	signed, err := a.askSigner(req, region, false)
	if refusalOf(err).status == http.StatusBadRequest { // how Nessie says that the endpoint has expired
		signed, err = a.askSigner(req, region, true)
	}
	if err != nil {
		return sqlerr.New(sqlerr.CodeOf(err), "the catalog did not sign the request: %w", err)
	}
	target, err := url.Parse(signed.URI)
	if err != nil || target.Host == "" {
		return sqlerr.New(sqlerr.ProtocolViolation, "the catalog's signer returned no valid URI")
	}
	req.URL, req.Host = target, ""
	for name, values := range signed.Headers {
		req.Header[http.CanonicalHeaderKey(name)] = values
	}
	req.Header.Del("Cache-Control") // it is about the signature, not the object
	return nil
}

func (a *access) askSigner(req *http.Request, region string, renewed bool) (signature, error) {
	g, err := a.current(req.Context(), renewed)
	if err != nil {
		return signature{}, err
	}
	// S3 insists only on its own headers being signed, and proxies rewrite the others.
	headers := http.Header{}
	for name, values := range req.Header {
		if strings.HasPrefix(name, "X-Amz-") || name == "Content-Type" || name == "If-None-Match" {
			headers[name] = values
		}
	}
	body := map[string]any{"region": region, "uri": req.URL.String(), "method": req.Method, "headers": headers}
	ask := request{method: http.MethodPost, url: a.signerURL(g), body: body, harmless: true, secretURL: true}
	if g.Signing != nil {
		ask.header = g.Signing.Headers
		if len(g.Signing.Properties) > 0 {
			body["properties"] = g.Signing.Properties
		}
	}
	var signed signature
	resp, err := a.do(req.Context(), ask)
	if err == nil {
		err = decode(ask, resp, &signed)
	}
	return signed, err
}

func (a *access) signerURL(g *grant) string {
	c := a.catalog
	setting := func(name string) string {
		return cmp.Or(g.Config[name], g.Config["s3."+name], c.settings[name], c.settings["s3."+name])
	}
	base, endpoint := setting("signer.uri"), setting("signer.endpoint")
	if endpoint == "" && (base == "" || c.offers(http.MethodPost, signRoute)) {
		return c.url(signRoute, a.id)
	}
	address := resolveURL(cmp.Or(base, c.base.String()), cmp.Or(endpoint, "v1/aws/s3/sign"))
	if u, err := url.Parse(address); err == nil && c.base.Scheme == "https" && u.Scheme == "http" && u.Hostname() == c.base.Hostname() {
		u.Scheme, u.Host = c.base.Scheme, c.base.Host // a server behind a proxy that ends TLS
		return u.String()
	}
	return address
}
