-- Other work, which the search never sees.
local function queens(row, columns, rising, falling)
    if row > 8 then return 1 end
    local found = 0
    for column = 1, 8 do
        local a, b, c = 1 << column, 1 << (row + column), 1 << (row - column + 8)
        if columns & a == 0 and rising & b == 0 and falling & c == 0 then
            found = found + queens(row + 1, columns | a, rising | b, falling | c)
        end
    end
    return found
end
print(queens(1, 0, 0, 0))

local Vector = {}
Vector.__index = Vector
function Vector.new(x, y) return setmetatable({ x = x, y = y }, Vector) end
function Vector.__add(a, b) return Vector.new(a.x + b.x, a.y + b.y) end
function Vector:length() return math.sqrt(self.x ^ 2 + self.y ^ 2) end
local sum = Vector.new(0, 0)
for i = 1, 10000 do sum = sum + Vector.new(i % 7, i % 11) end
print(("%.3f"):format(sum:length()))

local total = 0
for value in coroutine.wrap(function() for i = 1, 10000 do coroutine.yield(i * i) end end) do total = total + value end
print(total)

local function distance(a, b)
    local row = {}
    for j = 0, #b do row[j] = j end
    for i = 1, #a do
        local diagonal = row[0]
        row[0] = i
        for j = 1, #b do
            diagonal, row[j] = row[j], math.min(row[j] + 1, row[j - 1] + 1, diagonal + (a:byte(i) == b:byte(j) and 0 or 1))
        end
    end
    return row[#b]
end
print(distance(("kitten"):rep(20), (("sitting"):rep(18):gsub("t+", "tt"))))

for i = 1, 300 do total = total + load(("local a = {%d, 2} return a[1] * a[2] + #'x'"):format(i))() end
print(total)
