# A flash sale: ten season passes, one for each buyer. Raise the stock to sell more.
title: Season pass, while stocks last
price: [{ resource: gems, amount: 100 }]
rewards: [{ resource: season-pass, amount: 1 }]
stock: 10
perPlayer: 1
