package simulate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"time"
)

// segment is a country, platform or build: its share of newcomers, and how well it keeps them.
type segment struct {
	name           string
	share, loyalty float64
}

func countries() []segment {
	return []segment{{"US", 27, 0.95}, {"CN", 21, 1.05}, {"JP", 17, 1.3}, {"BR", 15, 0.7}, {"DE", 11, 1}, {"KR", 9, 1.1}}
}

func platforms() []segment {
	return []segment{{"android", 50, 0.95}, {"ios", 36, 1.2}, {"web", 14, 0.65}}
}

// builds gives each release a few days to take over from the one before.
func builds(day int) []segment {
	rolledOut := func(released int) float64 { return min(max(float64(day-released)/3, 0), 1) }
	second, third := rolledOut(11), rolledOut(23)
	return []segment{{"1.0.3", 1 - second, 0.9}, {"1.1.0", second - third, 1}, {"1.2.0", third, 1.1}}
}

func draw(dice *rand.Rand, from []segment) segment {
	var total float64
	for _, s := range from {
		total += s.share
	}
	left := dice.Float64() * total
	for _, s := range from {
		if left -= s.share; left < 0 {
			return s
		}
	}
	return from[len(from)-1]
}

func oneOf[T any](dice *rand.Rand, choices ...T) T { return choices[dice.IntN(len(choices))] }

// bustle is how busy a day is, against the average of a week.
func (g *liveGame) bustle(day int) float64 {
	if weekday := g.date(day).Weekday(); weekday == time.Saturday || weekday == time.Sunday {
		return 1.2
	}
	return 0.92
}

// populate decides ahead who comes on which day, so that it does not depend on the order of replies.
func (g *liveGame) populate() {
	var joinedBy [liveDays]float64
	var total float64
	for day := range joinedBy {
		total += (1 + float64(day)/30) * g.bustle(day) * (0.9 + 0.2*g.dice.Float64())
		joinedBy[day] = total
	}
	day := 0
	for i := range g.Players {
		for joinedBy[day] < total*float64(i)/float64(g.Players) {
			day++
		}
		g.players = append(g.players, g.newPlayer(day))
	}
	g.players[0].visits[lastDay] = true // However few play, the last 30 minutes are not empty.
}

func (g *liveGame) newPlayer(joins int) *livePlayer {
	dice := rand.New(rand.NewPCG(g.dice.Uint64(), g.dice.Uint64()))
	country, platform, build := draw(dice, countries()), draw(dice, platforms()), draw(dice, builds(joins))
	p := &livePlayer{
		client: g.guest, books: &g.books, dice: dice, joins: joins, country: country.name, platform: platform.name, build: build.name,
		nickname: inventNickname(dice, country.name), keenness: 0.2 + 1.6*dice.Float64(),
	}
	p.visits[joins] = true
	loyalty := p.keenness * country.loyalty * platform.loyalty * build.loyalty
	for day := joins + 1; day < liveDays; day++ {
		// A power law through 40% after a day and 10% after thirty.
		p.visits[day] = dice.Float64() < loyalty*g.bustle(day)*0.4*math.Pow(float64(day-joins), -0.41)
	}
	return p
}

// inventNickname returns "" for those who keep the name that the server gave them.
func inventNickname(dice *rand.Rand, country string) string {
	word := func(words ...string) string { return oneOf(dice, words...) }
	var name string
	switch country {
	case "CN":
		name = word("云中", "月下", "逍遥", "暴走", "快乐", "深海", "北境", "摸鱼", "无敌", "追风") + word("剑客", "小熊猫", "旅人", "汤圆", "法师", "锦鲤", "少年", "橘猫", "船长")
	case "JP":
		name = word("ねむい", "さすらいの", "月夜の", "はらぺこ", "疾風の", "まったり", "紅の", "ちび") + word("たぬき", "勇者", "ペンギン", "おにぎり", "忍者", "きつね", "ドラゴン", "だんご")
	case "KR":
		name = word("졸린", "용감한", "달빛", "배고픈", "푸른", "번개", "꼬마") + word("호랑이", "기사", "고양이", "마법사", "만두", "여우", "감자")
	case "BR":
		name = word("Capivara", "Onça", "Tucano", "Dragão", "Jacaré", "Coruja", "Pirata") + word("Veloz", "Feroz", "Azul", "DoSul", "Zen", "Real", "Ágil")
	case "DE":
		name = word("Nebel", "Donner", "Glücks", "Wald", "Eisen", "Mond", "Käse") + word("bär", "jäger", "fuchs", "krähe", "ritter", "möwe", "zwerg")
	default:
		name = word("Frost", "Pixel", "Sleepy", "Iron", "Lucky", "Shadow", "Maple", "Turbo", "Ember", "Cosmic", "Rusty", "Velvet") +
			word("Otter", "Knight", "Waffle", "Raven", "Golem", "Badger", "Comet", "Witch", "Moose", "Ranger", "Pickle")
	}
	switch roll := dice.IntN(100); {
	case roll < 6:
		return ""
	case roll < 14:
		return name + word("🔥", "⭐", "🐉", "🌙", "🍀")
	case roll < 60:
		return fmt.Sprint(name, 1+dice.IntN(99))
	}
	return name
}
