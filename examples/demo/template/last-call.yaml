texts:
  - language: en
    title: The week is nearly over
    body: "{player.nickname}, there is still time for a better score."
  - language: pt
    title: A semana está quase no fim
    body: "{player.nickname}, ainda dá tempo de melhorar sua pontuação."
  - language: zh-Hans
    title: 本周即将结束
    body: "{player.nickname}，还有时间刷新你的成绩。"
  - language: zh-Hant
    title: 本週即將結束
    body: "{player.nickname}，還有時間刷新你的成績。"
