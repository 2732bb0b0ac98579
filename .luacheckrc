std = "min"
max_line_length = 120
exclude_files = { "build" }
files["spec"] = { std = "+busted" }
files["examples/love"] = { globals = { "love" } }
files["examples/character"] = { globals = { "love" } }
files["examples/gatekeeper"] = { globals = { "love" } }
files["spec/love"] = { globals = { "love" } }
