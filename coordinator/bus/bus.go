// Package bus is the NATS server that a coordinator embeds, and its rules on
// who may publish what.
//
// The coordinator calls [Start]; clients connect with [Secret.Options]. Every
// connection proves an identity, even on loopback, and can then ask only under
// that identity and listen only to its own inbox and to notices.
package bus

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/netip"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"github.com/towpath/towpath/internal/api"
)

// coordinator is the name of the coordinator's own connection.
const coordinator = "coordinator"

// Secret is the operator's credential. The keys of this machine's runners and
// verifiers are derived from it, and reveal neither it nor each other.
type Secret []byte

func (s Secret) key(name string) nkeys.KeyPair {
	mac := hmac.New(sha256.New, s)
	mac.Write([]byte(name))
	key, err := nkeys.FromRawSeed(nkeys.PrefixByteUser, mac.Sum(nil))
	if err != nil {
		panic(err) // only a seed of the wrong length is refused
	}
	return key
}

// Options makes a connection prove that it is id.
func (s Secret) Options(id api.Identity) []nats.Option { return s.options(id.String()) }

func (s Secret) options(name string) []nats.Option {
	key := s.key(name)
	public, _ := key.PublicKey() // cannot fail for a key made from a seed
	return []nats.Option{nats.Name(name), nats.Nkey(public, key.Sign)}
}

// Check implements [server.Authentication].
func (s Secret) Check(c server.ClientAuthentication) bool {
	opts := c.GetOpts()
	signature, err := base64.RawURLEncoding.DecodeString(opts.Sig)
	if err != nil || len(c.GetNonce()) == 0 || s.key(opts.Name).Verify(c.GetNonce(), signature) != nil {
		return false
	}
	user := &server.User{Username: opts.Name}
	if opts.Name != coordinator {
		id, ok := api.ParseIdentity(opts.Name)
		if !ok {
			return false
		}
		user.Permissions = &server.Permissions{
			Publish:   &server.SubjectPermission{Allow: []string{id.Asks("*")}},
			Subscribe: &server.SubjectPermission{Allow: []string{id.Inbox() + ".>", api.Notices}},
		}
	}
	c.RegisterUser(user)
	return true
}

// Bus is a running server and the coordinator's connection to it.
type Bus struct {
	Conn   *nats.Conn
	server *server.Server
}

// Start starts a server. The zero address is any free port on loopback.
func Start(secret Secret, listen netip.AddrPort) (*Bus, error) {
	host := cmp.Or(listen.Addr(), netip.AddrFrom4([4]byte{127, 0, 0, 1})).String()
	port := cmp.Or(int(listen.Port()), server.RANDOM_PORT)
	srv, err := server.NewServer(&server.Options{
		Host: host, Port: port, NoSigs: true, NoSystemAccount: true, MaxPayload: api.MaxMessage,
		CustomClientAuthentication: secret, AlwaysEnableNonce: true, AuthTimeout: 30,
	})
	if err != nil {
		return nil, err
	}
	failure := make(fatalLog, 1)
	srv.SetLogger(failure, false, false)
	b := &Bus{server: srv}
	// Start returns once the server listens, or has logged why it cannot.
	if srv.Start(); srv.Addr() == nil {
		b.Close()
		select {
		case why := <-failure:
			return nil, fmt.Errorf("starting NATS: %s", why)
		default:
			return nil, errors.New("NATS did not start")
		}
	}
	b.Conn, err = nats.Connect("", append(secret.options(coordinator), b.InProcess(), nats.NoReconnect(), nats.Timeout(30*time.Second))...)
	if err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

// URL is where other processes connect.
func (b *Bus) URL() string { return b.server.ClientURL() }

// Connected returns the names of the clients of a role that are connected now.
func (b *Bus) Connected(role api.Role) []string {
	conns, err := b.server.Connz(&server.ConnzOptions{Limit: 1 << 20})
	if err != nil {
		return nil // only bad options are refused
	}
	var names []string
	for _, conn := range conns.Conns {
		if id, ok := api.ParseIdentity(conn.Name); ok && id.Role == role {
			names = append(names, id.Name)
		}
	}
	return names
}

// InProcess connects a client in this process without a socket.
func (b *Bus) InProcess() nats.Option { return nats.InProcessServer(b.server) }

// Close sends what has been published and stops the server.
func (b *Bus) Close() {
	if b.Conn != nil {
		_ = b.Conn.FlushTimeout(time.Second) // a client that misses its reply asks again
		b.Conn.Close()
	}
	b.server.Shutdown()
	b.server.WaitForShutdown()
}

// fatalLog keeps the server's reason for not starting and drops the rest.
type fatalLog chan string

func (l fatalLog) Fatalf(format string, v ...any) {
	select {
	case l <- fmt.Sprintf(format, v...):
	default:
	}
}
func (fatalLog) Noticef(string, ...any) {}
func (fatalLog) Warnf(string, ...any)   {}
func (fatalLog) Errorf(string, ...any)  {}
func (fatalLog) Debugf(string, ...any)  {}
func (fatalLog) Tracef(string, ...any)  {}
