package console

import (
	"cmp"
	"crypto/rand"
	"io"
	"net/url"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/guildhall/guildhall/internal/game/mail"
	"github.com/guildhall/guildhall/internal/http/console/form"
	"github.com/guildhall/guildhall/internal/ops/action"
	"github.com/guildhall/guildhall/internal/ops/approval"
	"github.com/guildhall/guildhall/internal/platform/fault"
	"github.com/guildhall/guildhall/internal/platform/id"
	"github.com/guildhall/guildhall/internal/platform/input"
)

// draft is a mail while it is written. Its audience is in the page's address.
type draft struct {
	mail.Mail
	list     mail.List
	nickname string
	fields   *form.Node
	key      string
	// reach is set once the mail has passed its checks, and is shown for confirmation.
	reach *mail.Reach
}

type letter struct {
	mail.Letter
	action.Why
}

var letterDecoder = input.NewDecoder(reflect.TypeFor[letter]())

func (v *visit) offerAudience() error {
	if _, err := v.Actions.Find(v.actor, v.Mail.Send.Name); err != nil {
		return err
	}
	return v.show("Write mail", audiencePage(v, ""))
}

func (v *visit) readAudience() error {
	if segment := v.r.PostForm.Get("segment"); segment != "" {
		ctx, cancel := v.within(v.Mail.ListSegment.Spec)
		defer cancel()
		list, err := v.Mail.ListSegment.Run(ctx, v.actor, mail.SegmentRef{Segment: strings.ToValidUTF8(segment, "")})
		if err != nil {
			return err
		}
		return v.redirect("/mail/write?list=" + list.ID.String())
	}
	pasted := v.r.PostForm.Get("ids")
	upload, name, release := v.uploaded()
	defer release()
	var (
		list mail.List
		err  error
	)
	switch hasText := strings.TrimSpace(pasted) != ""; {
	case hasText == (upload != nil):
		err = fault.Field("", "paste ids or choose a file, one of the two")
	case hasText:
		upload, name = io.NewSectionReader(strings.NewReader(pasted), 0, int64(len(pasted))), "Pasted ids"
	}
	if err == nil {
		encoded, _ := json.Marshal(mail.NewList{Name: shorten(strings.ToValidUTF8(name, ""))})
		ctx, cancel := v.within(v.Mail.CreateList.Spec)
		defer cancel()
		list, err = v.Mail.CreateList.Serve(ctx, action.Request{Actor: v.actor, Input: encoded, Upload: upload})
	}
	if err == nil {
		return v.redirect("/mail/write?list=" + list.ID.String())
	}
	if err := v.refused(err); err != nil {
		return err
	}
	return v.show("Write mail", audiencePage(v, pasted))
}

func (v *visit) newDraft() (*draft, error) {
	if _, err := v.Actions.Find(v.actor, v.Mail.Send.Name); err != nil {
		return nil, err
	}
	query, d := v.r.URL.Query(), &draft{key: cmp.Or(v.r.PostForm.Get(keyField), rand.Text())}
	if query.Has("everyone") {
		d.Everyone = true
		return d, nil
	}
	named, err := id.Parse(query.Get("list") + query.Get("player"))
	if err != nil {
		return nil, v.notFound()
	}
	if query.Has("player") {
		profile, err := v.Players.Get(v.ctx(), named)
		d.PlayerIDs, d.nickname = []id.ID{named}, profile.Nickname
		return d, err
	}
	// The page lists the unknown rows, and the last button says that they are left out.
	d.ListID, d.SkipUnknown = named, true
	d.list, err = run(v, v.Mail.GetList, mail.ListRef{ID: named})
	return d, err
}

func (v *visit) offerLetter() error {
	d, err := v.newDraft()
	if err != nil {
		return err
	}
	d.fields = form.New(letterDecoder.Describe(), "", nil, v.zone())
	return v.showDraft(d)
}

func (v *visit) writeLetter() error {
	d, err := v.newDraft()
	if err != nil {
		return err
	}
	d.fields = form.Read(letterDecoder.Describe(), "", v.r.PostForm, v.zone())
	switch op := v.r.PostForm.Get(form.Op); op {
	case "preview", "send":
		if err = v.previewLetter(d); err == nil && op == "send" {
			var sent mail.Mailing
			if sent, err = v.sendLetter(d); err == nil {
				return v.done("/tables/mail/row?"+url.Values{"id": {sent.ID.String()}}.Encode(), v.Mail.Send.Name)
			} else if fault.Is(err, approval.CodePending) {
				return v.showHeld(err)
			}
			d.reach = nil
		}
	}
	if err := v.refused(v.renewKey(err, &d.key), d.fields); err != nil {
		return err
	}
	return v.showDraft(d)
}

func (v *visit) previewLetter(d *draft) error {
	var written letter
	encoded, err := d.fields.JSON()
	if err == nil {
		err = cmp.Or(letterDecoder.Decode(encoded, &written), requireReason(d.fields))
	}
	if err != nil {
		return err
	}
	d.Letter, d.Why = written.Letter, written.Why
	reach, err := run(v, v.Mail.Preview, d.Mail)
	if err == nil {
		d.reach = &reach
	}
	return err
}

func (v *visit) sendLetter(d *draft) (mail.Mailing, error) {
	encoded, err := json.Marshal(d.Mail)
	if err != nil {
		return mail.Mailing{}, err
	}
	return v.Mail.Send.Serve(v.ctx(), action.Request{Actor: v.actor, Key: d.key, Input: encoded})
}

func (v *visit) showDraft(d *draft) error {
	askReason(d.fields)
	return v.show("Write mail", letterPage(v, d))
}
