# The client reports each step with the key "step-N".
source: client
fields: [{ name: step, min: 1, max: 5 }]
