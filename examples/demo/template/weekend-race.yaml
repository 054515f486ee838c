texts:
  - language: en
    title: The week is nearly over
    body: "{player.nickname}, there is still time to climb the weekly board."
  - language: zh
    title: 本周即将结束
    body: "{player.nickname}，还来得及冲击每周排行榜。"
