# Three helpers bring a bag of gems from 1,000 coins down to 100.
type: price-slash
title: Haggle
startsAt: 2027-01-01T00:00:00Z
endsAt: 2037-01-01T00:00:00Z
perPlayer: 1
priceSlash:
  resource: coins
  price: 1000
  floor: 100
  cuts: 3
  window: 24h
  rewards: [{ resource: gems, amount: 60 }]
