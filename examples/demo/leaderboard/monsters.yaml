# Monsters slain today, added up battle by battle.
order: desc
keep: sum
minScore: 1
maxScore: 1000
reset: "0 0 * * *"
timezone: Asia/Shanghai
