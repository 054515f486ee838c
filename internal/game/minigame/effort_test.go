package minigame_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/guildhall/guildhall/internal/app/apptest"
	"github.com/guildhall/guildhall/internal/ops/staff"
	"github.com/guildhall/guildhall/internal/platform/sheet"
)

func TestAPlantIsWateredAndHarvestedOnce(t *testing.T) {
	g := newGame(t, `"price":`+tenCoins+`,"type":"farm","farm":{"gain":2,"cooldown":"1h","rewards":`+aGem+`,
		"stages":[{"name":"seed","progress":0},{"name":"sprout","progress":2},{"name":"ripe","progress":3}]}`)
	p := withCoins(g, 100)
	harvest := func(int) apptest.Reply { return move(p, `{"action":"harvest"}`) }
	p.Get("/v1/minigames/m").Has("detail.[stage,progress]", `["seed",0]`)
	play(p).Has("detail.[stage,progress,mature,waterAt]", `["sprout",2,false,"2027-01-04T13:00:00Z"]`)
	play(p).Fails(409, "cooling_down")
	harvest(0).Fails(409, "not_mature")
	g.Advance("1h")
	play(p).Has("detail.[stage,mature]", `["ripe",true]`)
	play(p).Fails(409, "mature")
	assert.Equal(t, map[string]int{"200": 1, "409 harvested": 3}, apptest.Tally(apptest.Concurrently(4, harvest)))
	holds(p, `{"coins":80,"gems":1}`)
}

const (
	questions = "Question,A,B,C,Answer\n1+1?,2,3,4,A\n2+2?,3,4,,4\n3+3?,5,7,6,c\n"
	bank      = `[{"text":"1+1?","answer":"2","wrong":["3","4"]},{"text":"2+2?","answer":"4","wrong":["3"]},{"text":"3+3?","answer":"6","wrong":["5","7"]}]`
)

func upload(c apptest.Client, file string) apptest.Reply {
	return c.Post("/ops/v1/quiz-banks?name=sums", "%s", file)
}

func TestAQuizKeepsItsAnswersAndItsTime(t *testing.T) {
	g := newGame(t, "")
	upload(g.Ops, questions).OK()
	put(g, `"type":"quiz","quiz":{"bank":"sums","questions":2,"timeLimit":"30s","prizes":[{"score":1,"rewards":`+tenCoins+`},{"score":2,"rewards":`+aGem+`}]}`).OK()
	p := g.Player()
	start := func() (right [2]int) {
		paper := play(p).Has("detail.@keys", `["questions","deadline"]`).Has("detail.questions.#.@keys", `[["text","options"],["text","options"]]`)
		assert.NotEqual(t, paper.Text("detail.questions.0.text"), paper.Text("detail.questions.1.text"))
		p.Get("/v1/minigames/m").Has("detail", "%s", paper.Text("detail"))
		for i, n := range []string{"0", "1"} {
			answer := map[string]string{"1+1?": "2", "2+2?": "4", "3+3?": "6"}[paper.Text("detail.questions."+n+".text")]
			right[i] = slices.Index(paper.Texts("detail.questions."+n+".options"), answer)
		}
		return right
	}
	answer := func(first, second int) apptest.Reply {
		return move(p, `{"action":"answer","input":[%d,%d]}`, first, second)
	}

	answer(0, 0).Fails(409, "no_round")
	right := start()
	assert.NotContains(t, p.Get("/v1/me/export").OK().Body, `"right"`)
	play(p).Fails(409, "round_running")
	move(p, `{"action":"answer","input":[0]}`).At("input")
	answer(right[0], right[1]).Has("[detail.score,rewards]", "[2,%s]", aGem)
	answer(right[0], right[1]).Fails(409, "no_round")
	answer(start()[0], -1).Has("[detail.score,rewards]", "[1,%s]", tenCoins)
	right = start()
	g.Advance("30s")
	answer(right[0], right[1]).Fails(409, "time_up")
	start()
	answer(-1, -1).Has("won", "false")
	holds(p, `{"coins":10,"gems":1}`)

	assert.Equal(t, 409, upload(g.Ops, "question,a,b,answer\nOnly one?,yes,no,a\n").Status, "the quiz asks two")
}

func TestQuestionsAreReadAsPeopleSaveThem(t *testing.T) {
	g := newGame(t, "")
	var workbook bytes.Buffer
	w := sheet.NewXLSX(&workbook, []string{"Answer", "Question", "Option 1", "Option 2", "Option 3"})
	for _, row := range [][]string{{"A", "1+1?", "2", "3", "4"}, {"4", "2+2?", "3", "4", ""}, {"C", "3+3?", "5", "7", "6"}} {
		var cells []sheet.Cell
		for _, text := range row {
			cells = append(cells, sheet.Cell{Text: text})
		}
		require.NoError(t, w.Write(cells))
	}
	require.NoError(t, w.Finish())
	for _, file := range []string{
		questions, workbook.String(), "Answer,C,B,A,Question\nA,4,3,2,1+1?\nB,,4,3,2+2?\nC,6,7,5,3+3?\n",
		"\ufeffSums, week 1\r\n\r\nNo.;question;a;b;c;Correct answer\r\n1; 1+1? ;2;3;4;a\r\n;;;;;\r\n2;2+2?;3;4;;B\r\n3;3+3?;5;7;6;6\r\n",
	} {
		upload(g.Operator(staff.LiveOps), file).OK()
		g.Ops.Get("/ops/v1/config/quiz-bank/sums").Has("value.questions", bank)
	}
	for file, cause := range map[string]string{
		"1+1?,2,3,A\n":                       "expected the headings",
		questions + "Four?,1,2,3,D\n":        "row 5: the answer",
		questions + "Letter?,B,A,C,A\n":      "row 5: the answer \"A\" is one option's letter and another's text",
		questions + "Twice?,yes,yes,no,no\n": `row 5: has the option "yes" twice`,
		questions + "Caf\xe9?,1,2,3,A\n":     "UTF-8",
	} {
		assert.Contains(t, upload(g.Ops, file).At("file").Text("detail"), cause)
	}
	upload(g.Operator(staff.Support), questions).Fails(403, "forbidden")
}
