package secret

import (
	"maps"
	"strings"
	"testing"
)

func TestEveryKindOfCredentialIsSecret(t *testing.T) {
	for _, name := range []string{
		"token", "credential", "password", "sslpassword", "s3.secret-access-key", "s3.session-token", "S3.Access-Key-Id",
		"gcs.oauth2.token", "adls.sas-token.account", "adls.connection-string.account", "adls.auth.shared-key.account.key",
		"header.X-Anything", "s3.signer.endpoint",
	} {
		if !IsSecret(name) {
			t.Errorf("%s would be shown", name)
		}
	}
	for _, name := range []string{"warehouse", "s3.endpoint", "s3.region", "authorization_type", "oauth2-server-uri"} {
		if IsSecret(name) {
			t.Errorf("%s would be hidden, though it helps to find a mistake", name)
		}
	}
}

func TestMaskAllLeavesItsArgumentAlone(t *testing.T) {
	properties := map[string]string{"token": "t0ken", "warehouse": "w"}
	masked := MaskAll(properties)
	if want := map[string]string{"token": Masked, "warehouse": "w"}; !maps.Equal(masked, want) {
		t.Errorf("got %v, want %v", masked, want)
	}
	if properties["token"] != "t0ken" || MaskAll(nil) == nil {
		t.Errorf("the properties became %v, and those of nil %#v", properties, MaskAll(nil))
	}
}

func TestScrubLeavesNoPartOfASecret(t *testing.T) {
	for _, c := range []struct {
		text    string
		secrets []string
		want    string
	}{
		{"bad key hunter2, hunter2", []string{"hunter2"}, "bad key ***, ***"},
		{"client:pa55word refused", []string{"client", "client:pa55word"}, "*** refused"},
		{"<abcdefgh>", []string{"abcdef", "cdefgh"}, "<***>"},
		{"<aaaaa>", []string{"aaaa"}, "<***>"},
		{"a table", []string{"", "a"}, "a table"},
	} {
		if got := Scrub(c.text, c.secrets...); got != c.want {
			t.Errorf("%q without %q is %q, want %q", c.text, c.secrets, got, c.want)
		}
	}
}

func TestValuesAreWhatMaskAllHides(t *testing.T) {
	properties := map[string]string{"token": "t0ken", "header.Cookie": "crumbs", "warehouse": "lake"}
	if got := Scrub("t0ken crumbs lake", Values(properties)...); got != strings.Repeat(Masked+" ", 2)+"lake" {
		t.Errorf("got %q", got)
	}
}
