# Three buyers within a day get the goods in their inboxes. Fewer get their coins back.
type: group-buy
title: Caravan
startsAt: 2027-01-01T00:00:00Z
endsAt: 2037-01-01T00:00:00Z
deliverTo: inbox
groupBuy:
  size: 3
  price: [{ resource: coins, amount: 200 }]
  window: 24h
  rewards: [{ resource: gems, amount: 30 }]
