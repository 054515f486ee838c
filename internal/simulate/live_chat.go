package simulate

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/guildhall/guildhall/internal/game/chat"
	"github.com/guildhall/guildhall/internal/http/gameapi"
)

// chatDays is for how long the history lasts. Anything said earlier would be gone by the end.
const chatDays = 3

// talk says something in a world room, finds it in the history, and reports the insult before it, if there is one.
func (p *livePlayer) talk(ctx context.Context, day int) error {
	if day <= lastDay-chatDays || p.dice.IntN(3) > 0 {
		return nil
	}
	room, text := "/chat/world/global", oneOf(p.dice, "Anyone up for the weekly board?", "gg", "Which hero is best against dragons?",
		"Finally beat my lap time 🎉", "Thanks for the gift!", "The witch needs a buff", "Only an idiot picks the monk")
	if p.country == "CN" {
		room, text = "/chat/world/zh", oneOf(p.dice, "有人一起刷怪吗？", "本周第一太强了", "今天的礼物领了吗", "终于升级啦 🎉", "选武僧的都是笨蛋")
	}
	said, err := send[chat.Entry](ctx, p.client, http.MethodPost, room, gameapi.ChatText{Text: text})
	if err != nil {
		return err
	}
	history, err := get[chat.History](ctx, p.client, fmt.Sprintf("%s?limit=2&after=%d", room, max(said.Seq-2, 0)))
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(history.Entries, func(entry chat.Entry) bool { return entry.Seq == said.Seq && entry.Text == said.Text }) {
		return fmt.Errorf("the history of %s lacks message %d", room, said.Seq)
	}
	if before := history.Entries[0]; before.Player != said.Player && strings.Contains(before.Text, "**") {
		_, err = send[none](ctx, p.client, http.MethodPost, room+"/reports", gameapi.ChatReport{Seq: before.Seq, Reason: "Insults other players"})
	}
	return err
}
