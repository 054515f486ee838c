# A shelf of the shop: three potions a day, for coins.
title: Potion
price: [{ resource: coins, amount: 50 }]
rewards: [{ resource: potion, amount: 1 }]
perPlayer: 3
reset: daily
