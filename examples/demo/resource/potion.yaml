# An item that lives in the client's save. A grant of it arrives as a delivery.
held: client
