-- Which URLs enter the queues, and when. The rules are those of `judge` in state/sqlite_frontier.c.

local ADMITTED, SKIPPED = 'a', 's'
local SKIP_MAX_PAGES = 8 -- GYRE_SKIP_MAX_PAGES
local STEP = 1000 -- URLs that one call moves, so that none holds the server for long

local function admit(key, name, record)
    call('HSET', SEEN, key, ADMITTED)
    enqueue('RPUSH', name, record)
    job.open = job.open + 1
end

local function undefer(key)
    call('HDEL', DEFERRED, key)
    call('ZREM', LEVELS, key)
    job.deferred = job.deferred - 1
end

local function add(key, name, record)
    local before = call('HGET', SEEN, key)
    if before == ADMITTED then return end
    local skip, counts, depth = unpack_at('<BBI3', record)
    local deferred_to = before and tonumber(before)
    if deferred_to then
        if skip > 0 or deferred_to <= job.level or depth >= deferred_to then return end
        undefer(key)
        counts = 0
    end
    if skip == 0 and counts > 0 and job.max_pages > 0 and job.pages >= job.max_pages then
        skip, record = SKIP_MAX_PAGES, string.char(SKIP_MAX_PAGES) .. record:sub(2)
    end
    if skip > 0 then
        if before then return end
        call('HSET', SEEN, key, SKIPPED)
        call('HSET', SKIPS, key, record)
        job.skipped = job.skipped + 1
        return
    end
    if before == SKIPPED then
        call('HDEL', SKIPS, key)
        job.skipped = job.skipped - 1
    end
    job.pages = job.pages + counts
    if job.by_level == 0 or depth <= job.level then return admit(key, name, record) end
    call('HSET', SEEN, key, depth)
    call('HSET', DEFERRED, key, parcel_of(name, record))
    call('ZADD', LEVELS, depth, key)
    job.deferred = job.deferred + 1
end

local function first_score(key)
    return tonumber(call('ZRANGE', key, 0, 0, 'WITHSCORES')[2])
end

local function revive_failed()
    local count = math.min(job.reviving, STEP)
    for _, parcel in ipairs(call('LPOP', FAILED, count)) do
        enqueue('RPUSH', open_parcel(parcel))
    end
    job.reviving, job.failed, job.open = job.reviving - count, job.failed - count, job.open + count
end

local function open_level()
    if job.open == 0 and job.filled > 0 then
        job.level = math.max(job.level, first_score(LEVELS))
    end
    for _, key in ipairs(call('ZRANGEBYSCORE', LEVELS, '-inf', job.level, 'LIMIT', 0, STEP)) do
        admit(key, open_parcel(call('HGET', DEFERRED, key)))
        undefer(key)
    end
end

local function queue_what_is_due()
    if job.reviving > 0 then revive_failed() end
    if job.deferred > 0 then open_level() end
    local due = call('ZRANGEBYSCORE', RETRIES, '-inf', now, 'LIMIT', 0, STEP)
    for i = #due, 1, -1 do enqueue('LPUSH', open_parcel(due[i])) end
    if #due > 0 then call('ZREM', RETRIES, unpack(due)) end
end
