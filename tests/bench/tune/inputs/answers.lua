-- Goes through the language and each library, and prints what it finds.
local function show(...) print(table.concat({ select("#", ...), table.unpack((function(...)
    local all = table.pack(...)
    for i = 1, all.n do all[i] = tostring(all[i]) end
    return all
end)(...)) }, " ")) end

show(7 // 2, -7 // 2, 7 % -3, 7.5 % 2, 2 ^ 0.5, 1 << 62, -1 >> 1, ~5, 3 & 6 | 8, math.maxinteger + 1, 1e308 * 10)
show(1 < 1.5, 2 ^ 53 == 1 << 53, "a" < "b", "10" + 5, 10 .. 20, tonumber("0x1p4"), tonumber("z", 36), math.type(2 ^ 3))
show(math.floor(-2.5), math.ceil(2.5), math.fmod(-7, 3), math.tointeger(3.0), math.ult(1, -1), math.log(8, 2))
show(("%5.2f|%-6s|%q|%x|%g|%a"):format(math.pi, "ab", "a\n\0b", 255, 1e20, 0.5))
show(("hello world"):find("o w"), ("f(a(b)c)d"):match("%b()"), ("THE (quick) fox"):gsub("%f[%a]%a+", string.lower))
show(("abc"):rep(3, "-"):reverse():upper():sub(2, -2), ("abc"):byte(1, -1))
show(string.unpack("<i2 z d s1", string.pack("<i2 z d s1", -2, "zed", 1.5, "str")))
show(utf8.len("häß€"), utf8.char(228, 8364), utf8.offset("häß€", 3), utf8.codepoint("€"))

local list = {}
for i = 1, 300 do list[i] = (i * 7919) % 1009 end
table.sort(list, function(a, b) return a > b end)
table.insert(list, 2, table.remove(list, 100))
show(#list, table.concat(table.move(list, 1, 8, 1, {}), ","))

local meta = { __add = function(a, b) return a.n + b end, __index = function(_, key) return key .. "!" end,
    __call = function(_, ...) return ... end, __len = function() return 42 end, __lt = function() return true end,
    __concat = function() return "joined" end, __close = function() show("closed") end }
do
    local object <close> = setmetatable({ n = 1 }, meta)
    show(object + 2, object.missing, #object, object < object, object .. "x", object(1, nil, 3))
end

local thread = coroutine.create(function(a)
    local b = coroutine.yield(pcall(function() return coroutine.yield(a + 1) end))
    error({ b })
end)
show(coroutine.resume(thread, 1))
show(coroutine.resume(thread, "back"))
show(select(2, coroutine.resume(thread, "last"))[1], coroutine.status(thread))

for _, source in ipairs { "return 1 +", "goto nowhere", "local x <const> = 1; x = 2", "return [==[a]]b]==], '\\u{48}\\x69'",
    "local t = {}; return t.a.b", "return #5", "local function f() return f() + 1 end return f()",
    "for i = 10, 1, -3 do if i < 5 then goto done end end ::done:: repeat local x = 1 until x return 'ran'" } do
    local chunk, problem = load(source, "=source")
    if chunk then show(pcall(load(string.dump(chunk), "=dump", "b"))) else show(problem) end
end

for _, mode in ipairs { "generational", "incremental" } do
    collectgarbage(mode)
    local weak, finalized = setmetatable({}, { __mode = "k" }), 0
    for i = 1, 5000 do weak[setmetatable({ i }, { __gc = function() finalized = finalized + 1 end })] = ("x"):rep(i % 60) end
    collectgarbage()
    collectgarbage()
    show(next(weak), finalized)
end
show(debug.getinfo(1, "l").currentline, debug.getlocal(1, 2), os.date("!%Y-%m-%d", 86400 * 365))
local file = io.tmpfile()
file:write("12 line\nrest"):seek("set")
show(file:read("n", "l", "a"))
