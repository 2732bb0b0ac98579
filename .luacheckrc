std = "min"
max_line_length = 120
exclude_files = { "build" }
files["lua"] = { not_globals = { "error" } } -- a host may replace it: use errors.raise or errors.rethrow
files["spec"] = { std = "+busted" }
files["examples/love"] = { globals = { "love" } }
files["examples/gatekeeper"] = { globals = { "love" } }
files["examples/gestures"] = { globals = { "love" } }
files["examples/neovim"] = { globals = { "vim" } }
files["examples/luanti"] = { read_globals = { "minetest" } }
files["examples/obs"] = { read_globals = { "obslua" } }
files["spec/obs"] = { read_globals = { "obslua" }, globals = { "script_load" } }
files["spec/love"] = { globals = { "love" } }
