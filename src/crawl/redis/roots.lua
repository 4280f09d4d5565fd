-- A crawl's scope grows as its seeds are answered. Every worker hears of each new root, and of the
-- hosts whose tentative seeds are with others, as what a link means can hang on their answers.

local TENTATIVE = 64 -- GYRE_MARK_TENTATIVE

local function add_root(root)
    job.roots = job.roots + call('ZADD', ROOTS, 'NX', job.roots + 1, root)
end

local function note_if_tentative(id, ticket, name, record)
    if bit.band(record:byte(6), TENTATIVE) == 0 then return end
    job.unsettled = job.unsettled + call('HSET', UNSETTLED, ticket .. id, name)
end

local function settle(id, ticket)
    if job.unsettled == 0 then return end
    job.unsettled = job.unsettled - call('HDEL', UNSETTLED, ticket .. id)
end

local function pack_list(texts)
    for i, text in ipairs(texts) do texts[i] = pack('<I3c0', #text, text) end
    local whole = table.concat(texts)
    return pack('<I4', #whole) .. whole
end

local function scope_for(id, roots_heard)
    local roots = roots_heard < job.roots and call('ZRANGE', ROOTS, roots_heard, -1) or {}
    local seeds, names = job.unsettled > 0 and call('HGETALL', UNSETTLED) or {}, {}
    for i = 1, #seeds, 2 do
        if seeds[i]:sub(-#id) ~= id then names[#names + 1] = seeds[i + 1] end
    end
    return pack('<I6', job.roots) .. pack_list(roots) .. pack_list(names)
end
