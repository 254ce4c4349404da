module github.com/agentcol/agentcol/client

go 1.23
