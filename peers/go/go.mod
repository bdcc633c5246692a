module heddle.dev/peer

go 1.22
