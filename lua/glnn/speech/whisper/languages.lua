-- The English names of Whisper's languages, by which a model's settings may give one.
local NAMES = [[
  af=afrikaans am=amharic ar=arabic as=assamese az=azerbaijani ba=bashkir be=belarusian bg=bulgarian bn=bengali
  bo=tibetan br=breton bs=bosnian ca=catalan,valencian cs=czech cy=welsh da=danish de=german el=greek en=english
  es=castilian,spanish et=estonian eu=basque fa=persian fi=finnish fo=faroese fr=french gl=galician gu=gujarati
  ha=hausa haw=hawaiian he=hebrew hi=hindi hr=croatian ht=haitian,haitian_creole hu=hungarian hy=armenian
  id=indonesian is=icelandic it=italian ja=japanese jw=javanese ka=georgian kk=kazakh km=khmer kn=kannada ko=korean
  la=latin lb=letzeburgesch,luxembourgish ln=lingala lo=lao lt=lithuanian lv=latvian mg=malagasy mi=maori
  mk=macedonian ml=malayalam mn=mongolian mr=marathi ms=malay mt=maltese my=burmese,myanmar ne=nepali nl=dutch,flemish
  nn=nynorsk no=norwegian oc=occitan pa=panjabi,punjabi pl=polish ps=pashto,pushto pt=portuguese
  ro=moldavian,moldovan,romanian ru=russian sa=sanskrit sd=sindhi si=sinhala,sinhalese sk=slovak sl=slovenian sn=shona
  so=somali sq=albanian sr=serbian su=sundanese sv=swedish sw=swahili ta=tamil te=telugu tg=tajik th=thai tk=turkmen
  tl=tagalog tr=turkish tt=tatar uk=ukrainian ur=urdu uz=uzbek vi=vietnamese yi=yiddish yo=yoruba yue=cantonese
  zh=chinese,mandarin
]]

---@param language string # a name, a code or a token, in any case
---@return string code
local function code_of(language)
  language = language:lower():gsub(" ", "_"):gsub("^<|(.*)|>$", "%1")
  for code, names in NAMES:gmatch "(%l+)=(%S+)" do
    if ("," .. names .. ","):find("," .. language .. ",", 1, true) then return code end
  end
  return language
end

return code_of
