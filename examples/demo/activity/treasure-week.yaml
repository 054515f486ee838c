# Seven days of digging in cohorts of 30, with bots for company. The sprint follows, and then this again.
title: Treasure week
startsAt: 2026-01-05T00:00:00Z
duration: 168h
grace: 10m
timezone: UTC
next: sprint
grouping: cohort
cohortSize: 30
clientConfig: { map: sunken-isles }
boards:
  - name: week
    sort:
      - field: treasure
        min: 0
        max: 100000
        bots: { count: 8, updates: 28, stepMin: 1, stepMax: 14, coefficient: 10, throttle: 120, favourVips: true }
    rewards:
      - { fromRank: 1, toRank: 1, rewards: [{ resource: gems, amount: 200 }, { resource: potion, amount: 5 }] }
      - { fromRank: 2, toRank: 5, rewards: [{ resource: gems, amount: 50 }] }
      - { fromRank: 6, toRank: 20, rewards: [{ resource: coins, amount: 300 }] }
  - name: today
    kind: daily
    sort:
      - field: dugToday
        min: 0
        max: 20000
        bots: { count: 8, updates: 28, stepMin: 1, stepMax: 14, coefficient: 10, throttle: 120 }
    rewards:
      - { fromRank: 1, toRank: 3, rewards: [{ resource: gems, amount: 10 }] }
      - { fromRank: 4, toRank: 10, rewards: [{ resource: coins, amount: 50 }] }
milestones:
  - { name: first-chest, field: treasure, threshold: 500, rewards: [{ resource: coins, amount: 100 }] }
  - { name: hoard, field: treasure, threshold: 2000, rewards: [{ resource: gems, amount: 25 }] }
