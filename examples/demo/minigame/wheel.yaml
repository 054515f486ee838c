# Ten spins a day, for coins. The chest comes with the tenth dry spin at the latest.
type: lottery
title: Wheel of fortune
startsAt: 2027-01-01T00:00:00Z
endsAt: 2037-01-01T00:00:00Z
perDay: 10
price: [{ resource: coins, amount: 20 }]
lottery:
  prizes:
    - { name: jackpot, weight: 2, stock: 5, animation: fireworks, rewards: [{ resource: gems, amount: 500 }] }
    - { name: chest, weight: 13, animation: chest, rewards: [{ resource: gems, amount: 20 }] }
    - { name: pouch, weight: 35, rewards: [{ resource: gems, amount: 2 }] }
    - { name: nothing, weight: 50 }
  pity: { plays: 10, prize: chest }
