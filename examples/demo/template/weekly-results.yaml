texts:
  - language: en
    title: The results are in
    body: "Players this week: {event.entries}. See where you finished."
  - language: zh-Hans
    title: 本周成绩已公布
    body: 本周共有 {event.entries} 名玩家参赛，快来看看你的排名。
