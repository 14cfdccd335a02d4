-- The work on which the search holds the interpreter to its speed.
local function fibonacci(n) return n < 2 and n or fibonacci(n - 1) + fibonacci(n - 2) end
print(fibonacci(21))

local composite, primes = {}, 0
for n = 2, 30000 do
    if not composite[n] then
        primes = primes + 1
        for multiple = n * n, 30000, n do composite[multiple] = true end
    end
end
print(primes)

local words, counts = {}, {}
for i = 1, 3000 do words[i] = ("w%d"):format(i * 7919 % 503) end
for word in table.concat(words, " "):gmatch("%w+") do counts[word] = (counts[word] or 0) + 1 end
table.sort(words)
print(words[1], counts.w7)

local function tree(depth) return depth == 0 and {} or { left = tree(depth - 1), right = tree(depth - 1) } end
local function size(node) return node.left and 1 + size(node.left) + size(node.right) or 1 end
print(size(tree(12)))

local x, y = 0.0, 1.0
for _ = 1, 20000 do x, y = x + y * 0.001, y - math.sin(x) * 0.001 end
print(("%.6f"):format(x))
