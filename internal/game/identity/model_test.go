package identity_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// The model states the rules of linking in memory, one step at a time. It keeps each identity's
// members, where the server keeps each device's way in. Its methods return the reply to expect.

type modelAccount struct {
	id, code string
	owner    *modelDevice
	links    map[string]*modelIdentity
}

type modelIdentity struct {
	kind, proof string
	root        *modelAccount
	linkedBy    *modelDevice
	peers       map[*modelDevice]bool
}

type modelDevice struct {
	account, home *modelAccount
	// signsInBy is set for a mini app.
	signsInBy *modelIdentity
	// ended is why its session is over, until it activates again.
	ended string
}

// activate returns whether the account is new, in which case it takes the id.
func (d *modelDevice) activate(id string) (created bool) {
	d.ended = ""
	switch by := d.signsInBy; {
	case d.account != nil:
		return false
	case by != nil && by.root != nil:
		d.account, by.peers[d] = by.root, true
		return false
	}
	d.account = &modelAccount{id: id, links: map[string]*modelIdentity{}}
	if d.signsInBy == nil {
		d.account.owner = d
	} else {
		d.claim(d.signsInBy)
		d.signsInBy.peers[d] = true
	}
	return true
}

func (d *modelDevice) claim(i *modelIdentity) {
	i.root, i.linkedBy, i.peers, d.account.links[i.kind] = d.account, d, map[*modelDevice]bool{}, i
}

func (d *modelDevice) link(i *modelIdentity, switchTo string) string {
	switch {
	case i.root == d.account:
		return "linked: again"
	case d.account.links[i.kind] != nil:
		return "409 type_already_linked"
	case i.root == nil && switchTo != "":
		return "409 identity_released"
	case i.root == nil:
		d.claim(i)
		return "linked"
	case len(d.account.links) > 0:
		return "409 identity_claimed"
	case switchTo != i.root.id:
		return "confirmation_required"
	}
	d.account.owner = nil
	d.account, d.home, d.ended, i.peers[d] = i.root, d.account, "account_switched", true
	return "switched"
}

func (d *modelDevice) unlink(kind string, confirmed bool) string {
	a := d.account
	i := a.links[kind]
	if i == nil {
		return "409 not_linked"
	}
	others := maps.Clone(i.peers)
	delete(others, d)
	if a.owner != d && !i.peers[d] {
		if len(others) > 0 || a.owner != nil && i.linkedBy != d {
			return "409 not_a_member"
		}
		i.release()
		return "stays released: by a peer"
	}
	if a.owner == d && len(others) == 0 {
		i.release()
		return "stays released"
	}
	if d.signsInBy == i && len(others) > 0 {
		return "409 identity_in_use"
	}
	return d.part(i, len(others) == 0 && a.owner == nil, confirmed)
}

// part takes a member, who may be the last, out of an identity and off its account.
func (d *modelDevice) part(i *modelIdentity, last, confirmed bool) string {
	a := d.account
	strands := last && len(a.links) == 1 && a.code == ""
	if strands && !confirmed {
		return "409 confirmation_required"
	}
	reply, who := "starts_afresh", ": a peer"
	switch {
	case d.home != nil:
		reply = "returns"
	case a.owner == d:
		who = ": the root"
	case d.signsInBy != nil:
		who = ": a mini app"
	}
	if d.leave("account_switched"); last || d.signsInBy == i {
		i.release()
		reply += " released"
	}
	if strands {
		reply += " stranded"
	}
	return reply + who
}

func (i *modelIdentity) release() {
	delete(i.root.links, i.kind)
	i.root = nil
}

func (d *modelDevice) leave(why string) {
	if d.account.owner == d {
		d.account.owner = nil
	}
	for _, i := range d.account.links {
		delete(i.peers, d)
	}
	if d.account, d.home = d.home, nil; d.account != nil {
		d.account.owner = d
	}
	if d.ended == "" {
		d.ended = why
	}
}

// recover takes the account that a code was made for.
func (d *modelDevice) recover(a *modelAccount, code, switchTo string, devices []*modelDevice) string {
	switch {
	case a.code != code:
		return "404 code_not_found"
	case a == d.account:
		return "linked"
	case len(d.account.links) > 0 && (d.signsInBy == nil || len(d.account.links) > 1 || len(d.signsInBy.peers) > 1 || d.account.owner != nil):
		return "409 identity_claimed"
	case switchTo != a.id:
		return "confirmation_required"
	}
	for _, other := range devices {
		if other.home == a {
			other.home = nil
		} else if other.account == a {
			other.leave("account_moved")
		}
	}
	d.account.owner = nil
	d.account, d.ended, a.code = a, "account_switched", ""
	if by := d.signsInBy; by == nil {
		a.owner = d
	} else {
		if replaced := a.links[by.kind]; replaced != nil {
			replaced.release()
		}
		by.release()
		by.root, a.links[by.kind] = a, by
	}
	return "switched"
}

// identities is the list that the device is shown.
func (d *modelDevice) identities() string {
	var rows []string
	for _, kind := range slices.Sorted(maps.Keys(d.account.links)) {
		peers := d.account.links[kind].peers
		rows = append(rows, fmt.Sprintf("[%q,%d,%t]", kind, len(peers), peers[d]))
	}
	return "[" + strings.Join(rows, ",") + "]"
}
