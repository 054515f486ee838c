# The premium currency. The server keeps its balance and ledger.
held: server
