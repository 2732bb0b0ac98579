-- The formats of strings, as patterns of whole texts. Some leave out a format's rarer forms.
local formats = {}

local LEAP_YEAR = [[(\d\d(0[48]|[2468][048]|[13579][26])|([02468][048]|[13579][26])00)]]
local MONTH_AND_DAY = [[((0[13578]|1[02])-31|(0[13-9]|1[0-2])-(29|30)|(0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8]))]]
local HOURS_AND_MINUTES = [[([01]\d|2[0-3]):[0-5]\d]]
local CLOCK = HOURS_AND_MINUTES .. [[:[0-5]\d(\.\d{1,6})?]]
local OFFSET = "(Z|[+-]" .. HOURS_AND_MINUTES .. ")"

formats.date = ([[(?!0000)(\d{4}-%s|%s-02-29)]]):format(MONTH_AND_DAY, LEAP_YEAR)
formats.time = CLOCK .. OFFSET
formats["date-time"] = formats.date .. "T" .. formats.time

-- zod calls a time without an offset "time" too, and then gives its pattern.
formats["time beside a pattern"] = CLOCK .. OFFSET .. "?"

local DAYS, TIME = "(#Y(#M(#D)?)?|#M(#D)?|#D)", "T(#H(#M(#S)?)?|#M(#S)?|#S)"
formats.duration = ("P(%s(%s)?|%s|#W)"):format(DAYS, TIME, TIME):gsub("#", [[\d{1,5}]])

local LABEL = "[A-Za-z0-9](-?[A-Za-z0-9])"
local HOST = ("(%s*\\.)*[A-Za-z](-?[A-Za-z0-9])*"):format(LABEL)
formats.hostname = ("(%s{0,19}\\.){0,4}%s{0,19}"):format(LABEL, LABEL)
formats.email = ([[[\w+-]+(\.[\w+-]+)*@(%s*\.)+[A-Za-z]{2,}]]):format(LABEL)

local OCTET, GROUP = [[(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)]], "[0-9A-Fa-f]{1,4}"
formats.ipv4 = ("(%s\\.){3}%s"):format(OCTET, OCTET)
formats.ipv6 = ("(G:){7}G|(G(:G){0,3})?::(G(:G){0,2})?"):gsub("G", GROUP)

local SEGMENT = [[([\w.~!$&'()*+,;=:@-]|%[0-9A-Fa-f]{2})]]
local PATH = ([[(/(S|/)*)?(\?(S|[/?])*)?(#(S|[/?])*)?]]):gsub("S", { S = SEGMENT })
formats.uri = "https?://" .. HOST .. [[(:[1-9]\d{0,3})?]] .. PATH
formats["uri-reference"] = formats.uri .. "|(?!//)" .. [[[\w.~-]*]] .. PATH
formats["uri-template"] = [[([\w.~:/?&=-]|\{\w+\})*]]

formats["json-pointer"] = "(/([^/~]|~[01])*)*"
formats["relative-json-pointer"] = [[(0|[1-9]\d*)(#|]] .. formats["json-pointer"] .. ")"

formats.base64 = ("(B{4})*(B[AQgw]==|B{2}[AEIMQUYcgkosw048]=)?"):gsub("B", "[A-Za-z0-9+/]")
formats.uuid = ("H{8}-H{4}-H{4}-H{4}-H{12}"):gsub("H", "[0-9A-Fa-f]")
for version = 1, 8 do
  formats["uuid" .. version] = ("H{8}-H{4}-" .. version .. "H{3}-[89ABab]H{3}-H{12}"):gsub("H", "[0-9A-Fa-f]")
end

formats["idn-email"] = formats.email
formats["idn-hostname"] = formats.hostname
formats.iri = formats.uri
formats["iri-reference"] = formats["uri-reference"]

return formats
