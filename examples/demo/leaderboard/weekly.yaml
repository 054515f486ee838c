# The best score of the week. Prizes go out each Monday at midnight.
order: desc
keep: best
minScore: 0
reset: "0 0 * * 1"
timezone: UTC
rewards:
  - fromRank: 1
    toRank: 1
    rewards:
      - { resource: gems, amount: 500 }
      - { resource: potion, amount: 10 }
  - fromRank: 2
    toRank: 10
    rewards:
      - { resource: gems, amount: 100 }
      - { resource: potion, amount: 3 }
  - fromRank: 11
    toRank: 100
    rewards:
      - { resource: gems, amount: 20 }
      - { resource: coins, amount: 500 }
  - fromRank: 101
    toRank: 1000
    rewards:
      - { resource: coins, amount: 100 }
