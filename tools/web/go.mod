// This keeps node_modules, which may hold Go files, out of the server's ./... pattern.
module web

go 1.26
