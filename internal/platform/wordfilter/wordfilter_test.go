package wordfilter

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func sample(t testing.TB) *Filter {
	t.Helper()
	f, err := New([]string{
		"\ufeffass", " cunt\r", "shit", "SHIT", "fuck*", "*tard", "hell", "penis", "sb", "go die", "scheiße", "сука", "\"wanker\",",
		"傻逼", "傻B", "操", "ばか", "バカ", "ควย", "เหี้ย", "시발", "ㅅㅂ", "a$$", "s**t", "f***", "🖕",
	}, []string{"操作", "逼真", "mustard", "hell of a*"})
	require.NoError(t, err)
	return f
}

func TestListedWordsAreMaskedThroughDisguises(t *testing.T) {
	t.Parallel()
	f := sample(t)
	for text, want := range map[string]string{
		"you ass!": "you ***!",
		"Wanker":   "******",
		"ＳＨＩＴ 𝐬𝐡𝐢𝐭 ⓢⓗⓘⓣ":    "**** **** ****",
		"shït shi\u0308t":   "**** *****",
		"s\u0336hit\u0336.": "******.",
		"sh\u200bit":        "*****",
		"SCHEISSE, СУКА":    "********, ****",
		"a f.u.c.k b":       "a ******* b",
		"a f u c k b":       "a ******* b",
		"f, u, c, k":        "**********",
		"sh-it sh😀it":       "***** *****",
		"shit123":           "****123",
		"fucking retard":    "******* ******",
		"Go  die, godie":    "*******, *****",
		"你是shit吗":           "你是****吗",
		"你这个傻逼啊":            "你这个**啊",
		"大傻 逼啊，大傻*逼啊":       "大***啊，大***啊",
		"傻，逼":               "***",
		"大傻ｂ啊，大傻 B":         "大**啊，大***",
		"操作失误，我操":           "操作失误，我*",
		"我操 作业好多":           "我* 作业好多",
		"傻逼真多":              "**真多",
		"おまえばかだ ﾊﾞｶ":        "おまえ**だ ***",
		"ไอ้ควยเอ๊ย":        "ไอ้***เอ๊ย",
		"เ หี้ ย":           "*******",
		"시발놈":               "**놈",
		"ㅅㅂㅠㅠ":              "**ㅠㅠ",
		"a$$ S**T f***":     "*** **** ****",
		"hi🖕":               "hi*",
	} {
		masked, found := f.Mask(text)
		assert.Equal(t, want, masked, text)
		assert.True(t, found, text)
	}
}

func TestInnocentTextPasses(t *testing.T) {
	t.Parallel()
	f := sample(t)
	for _, text := range []string{
		"", "class", "Scunthorpe", "assassin", "he is hit", "it's hit", "he'll come", "the pen is red", "it's b", "usb", "star-d",
		"Let's go. Die Hard is on", "mustard", "a hell of an idea", "a hole in St. Louis, grade F", "a $$ fee",
		"你真傻，逼我走", "别装傻。逼急了", "真傻……逼我", "傻Boy", "操作", "ばが", "다시 발견", "โชค วยาก", "\xff\u0301",
	} {
		masked, found := f.Mask(text)
		assert.Equal(t, text, masked)
		assert.False(t, found, text)
	}
}

func TestNoFilterFindsNothing(t *testing.T) {
	t.Parallel()
	empty, err := New(nil, nil)
	require.NoError(t, err)
	for _, f := range []*Filter{nil, empty} {
		masked, found := f.Mask("shit")
		assert.Equal(t, "shit", masked)
		assert.False(t, found)
	}
}

func TestAWordWithNothingToMatchIsNamed(t *testing.T) {
	t.Parallel()
	for _, word := range []string{"", " ", "*", "***", "\ufeff", "...", "-", "\u0301"} {
		_, err := New([]string{"fine", word}, nil)
		require.ErrorContains(t, err, "words[1]", "%q", word)
		_, err = New(nil, []string{word})
		require.ErrorContains(t, err, "allowed[0]", "%q", word)
	}
}

func TestWordsThatWerePastedAsOneAreRefused(t *testing.T) {
	t.Parallel()
	for _, word := range []string{"傻逼，妈的", "ばか、アホ", "darn, heck", "darn|heck", "darn\nheck", "darn\tmild"} {
		_, err := New([]string{word}, nil)
		require.ErrorContains(t, err, "words[0]", "%q", word)
		_, err = New([]string{word, "darn,"}, []string{word})
		require.NoError(t, err)
	}
}

func FuzzMaskKeepsTheLength(f *testing.F) {
	filter := sample(f)
	for _, seed := range []string{"ﷺshit", "ass\xff", "\u0301ass", "ass" + strings.Repeat("\u0301", 100), "ﬆ\u0e48 ค\u0e48"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		masked, _ := filter.Mask(text)
		assert.Equal(t, utf8.RuneCountInString(text), utf8.RuneCountInString(masked))
	})
}

func BenchmarkMaskWith50000Words(b *testing.B) {
	words := make([]string, 50_000)
	for i := range words {
		words[i] = string([]rune{rune(0x4e00 + i%5000), rune(0x4e00 + i/7), '吗'})
	}
	f, err := New(words, nil)
	require.NoError(b, err)
	for _, repeats := range []int{10, 1000} {
		text := strings.Repeat("一一吗 hello 世界", repeats)
		b.Run(fmt.Sprint(repeats), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				f.Mask(text)
			}
		})
	}
}
