package main

import (
	"context"
	"net"
	"net/netip"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/towpath/towpath/internal/app"
	"github.com/towpath/towpath/internal/task"
)

func (c *cli) serve() *cobra.Command {
	var listen string
	cmd := &cobra.Command{
		Use:     "serve",
		Short:   "Be the coordinator, with verifiers and no agents, until stopped",
		Example: "  towpath serve &\n  towpath work --agent claude",
		Args:    cobra.NoArgs,
	}
	cmd.Flags().StringVar(&listen, "listen", "127.0.0.1:0", "listen on the loopback `ADDR`; port 0 is any free one")
	cmd.RunE = c.inProject(func(ctx context.Context, a *app.App, _ []string) error {
		address, err := loopback(listen)
		if err != nil {
			return err
		}
		progress := c.newProgress(ctx, a)
		defer progress.close()
		return a.Serve(ctx, address, progress, func(url string) {
			progress.close()
			if c.json {
				c.emit(struct {
					schema
					URL string `json:"url"`
				}{URL: url})
			}
			c.err.say(normal, "serving %s on %s", a.Repo, url)
		})
	})
	return cmd
}

func loopback(listen string) (netip.AddrPort, error) {
	host, digits, err := net.SplitHostPort(listen)
	if host == "localhost" {
		host = "127.0.0.1"
	}
	ip, notIP := netip.ParseAddr(host)
	port, notPort := strconv.ParseUint(digits, 10, 16)
	if err != nil || notIP != nil || notPort != nil || !ip.IsLoopback() {
		return netip.AddrPort{}, task.Refuse(task.BadInput, "--listen takes a loopback address and a port, such as 127.0.0.1:4222, not %q", listen)
	}
	return netip.AddrPortFrom(ip, uint16(port)), nil
}
