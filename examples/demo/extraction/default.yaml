# The demo client saves {"hero":{"level":7},"gold":{"now":40,"earned":100,"spent":60},"bag":{"potion":3}} as "progress".
fields:
  - { name: level, key: progress, path: hero.level }
  - { name: lineup, key: progress, path: hero.lineup, type: json }
  - { name: gold, key: progress, path: gold.now }
  - { name: goldEarned, key: progress, path: gold.earned }
  - { name: goldSpent, key: progress, path: gold.spent }
  - { name: bag, key: progress, path: bag, type: counts }
  - { name: vipExpiresAt, key: progress, path: vip.until }
