// Package address reads the address of a database, and keeps a password in one from being shown.
package address

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.opentelemetry.io/collector/config/configopaque"
)

var (
	scheme        = regexp.MustCompile(`^[A-Za-z][\w+.-]+://`)
	passwordParam = regexp.MustCompile(`([?&])password=([^&]*)&?`)
	// passwords holds what Conceal took out of each address.
	passwords sync.Map
)

// IsServer reports whether an address is that of a server, as opposed to a file.
func IsServer(address string) bool { return scheme.MatchString(address) }

// IsClickHouse reports whether an address is that of a ClickHouse server.
func IsClickHouse(address string) bool {
	return slices.Contains([]string{"clickhouse://", "clickhouse+http://", "clickhouse+https://"}, scheme.FindString(address))
}

// Conceal gives an address without its password, which this process remembers for opening it.
// So the address can be shown, logged and put in any setting. It takes a password that is not escaped too.
func Conceal(address string) string {
	prefix := scheme.FindString(address)
	if prefix == "" {
		return address
	}
	rest, password := address[len(prefix):], ""
	if m := passwordParam.FindStringSubmatch(rest); m != nil {
		rest, password = strings.TrimRight(passwordParam.ReplaceAllString(rest, "$1"), "?&"), m[2]
	}
	if at := strings.LastIndex(rest, "@"); at >= 0 {
		if user, given, found := strings.Cut(rest[:at], ":"); found {
			rest, password = user+rest[at:], given
		}
	}
	if unescaped, err := url.PathUnescape(password); err == nil {
		password = unescaped
	}
	if password != "" {
		passwords.Store(prefix+rest, password)
	}
	return prefix + rest
}

// Server is the settings with which a clickhouse exporter names its database.
type Server struct {
	// Endpoint is an address as --db takes it, or one that starts with tcp://, http:// or https://. It may hold a password.
	Endpoint configopaque.String `mapstructure:"endpoint"`
	// The rest go before what Endpoint says, unless they are empty.
	Database   string              `mapstructure:"database"`
	Username   string              `mapstructure:"username"`
	Password   configopaque.String `mapstructure:"password"`
	Replicated bool                `mapstructure:"replicated"`
}

// Unreadable is the Address of an endpoint that is none. Opening it says what is wrong, and repeats nothing.
const Unreadable = "clickhouse://"

// Address gives the concealed address that the settings come to.
func (s Server) Address() string {
	endpoint := Conceal(string(s.Endpoint))
	u, err := url.Parse(endpoint)
	if err != nil || u.Host == "" {
		return Unreadable
	}
	switch u.Scheme {
	case "tcp":
		u.Scheme = "clickhouse"
	case "http", "https":
		u.Scheme = "clickhouse+" + u.Scheme
	}
	if s.Database != "" {
		u.Path = "/" + s.Database
	}
	if s.Username != "" {
		u.User = url.User(s.Username)
	}
	if s.Replicated {
		params := u.Query()
		params.Set("replicated", "true")
		u.RawQuery = params.Encode()
	}
	if password := cmp.Or(string(s.Password), Password(endpoint)); password != "" {
		passwords.Store(u.String(), password)
	}
	return u.String()
}

// Password gives what was taken out of an address.
func Password(address string) string {
	stored, _ := passwords.Load(address)
	password, _ := stored.(string)
	return password
}
