package cloud

import (
	"fmt"
	"io/fs"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

// gocloud stores some keys under other names: it writes a character such as the slash in "a../b" as
// __0x2f__. Other engines look for the name that is in the metadata, so each store undoes that.
var escapedCharacter = regexp.MustCompile(`__0x[0-9a-f]+__`)

func unescape(text string, encode func(string) string) string {
	if !strings.Contains(text, "__0x") {
		return text
	}
	return escapedCharacter.ReplaceAllStringFunc(text, func(match string) string {
		code, _ := strconv.ParseInt(match[len("__0x"):len(match)-len("__")], 16, 32) // gocloud wrote it
		return encode(string(rune(code)))
	})
}

// LiteralKey returns the key that gocloud has escaped.
func LiteralKey(key string) string { return unescape(key, func(s string) string { return s }) }

// LiteralURL does the same for the key in a URL's path, or in its parameter prefix.
func LiteralURL(u *url.URL) {
	u.Path, u.RawPath = LiteralKey(u.Path), unescape(u.EscapedPath(), url.QueryEscape)
	parameters := strings.Split(u.RawQuery, "&")
	for i, parameter := range parameters {
		if strings.HasPrefix(parameter, "prefix=") {
			parameters[i] = unescape(parameter, url.QueryEscape)
		}
	}
	u.RawQuery = strings.Join(parameters, "&")
}

// checkKey refuses a key that a proxy or store would resolve to another.
func checkKey(key string) error {
	if strings.Contains("/"+key+"/", "/../") {
		return fmt.Errorf(`a location in a bucket cannot have ".." as a part: %w`, fs.ErrInvalid)
	}
	return nil
}
