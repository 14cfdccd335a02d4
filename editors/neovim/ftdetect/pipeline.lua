vim.filetype.add({ extension = { pipeline = "pipeline" } })
