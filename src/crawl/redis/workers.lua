-- Workers and their leases. A lease's ticket holds the number of the call that granted it.

local WORKER, TICKET = '<I6BI6I8I3c0', '<I6I2'

local function load_worker(id)
    local stored = call('HGET', WORKERS, id)
    if not stored then return nil end
    local worker = {id = id}
    worker.last_call, worker.feeding, worker.fetched, worker.heard, worker.name =
        unpack_at(WORKER, stored)
    return worker
end

local function renew(worker, lease)
    call('HSET', WORKERS, worker.id, pack(WORKER, worker.last_call, worker.feeding, worker.fetched,
                                          now, #worker.name, worker.name))
    call('ZADD', EXPIRIES, now + lease, worker.id)
end

-- Undoes the leases that calls after `since` granted. A skipped URL has its key for a host.
local function take_back(id, since)
    local leases = call('HGETALL', LEASES .. id)
    for i = 1, #leases, 2 do
        local ticket, name, record = leases[i], open_parcel(leases[i + 1])
        if unpack_at(TICKET, ticket) > since then
            call('HDEL', LEASES .. id, ticket)
            settle(id, ticket)
            if record:byte(1) > 0 then
                call('HSET', SKIPS, name, record)
            else
                enqueue('LPUSH', name, record)
            end
            if call('SREM', ON_NETWORK .. id, ticket) > 0 then
                local host = host_named(name)
                vacate(host, math.max(host.delay, job.delay))
            end
        end
    end
end

local function dismiss(id)
    take_back(id, 0)
    call('ZREM', EXPIRIES, id)
end

-- Their entries in WORKERS stay, as they may only have been cut off.
local function dismiss_the_silent()
    for _, id in ipairs(call('ZRANGEBYSCORE', EXPIRIES, '-inf', now)) do dismiss(id) end
end

local function is_done()
    if job.filled == 0 or job.open + job.deferred + job.reviving > 0 then return false end
    for _, id in ipairs(call('ZRANGE', EXPIRIES, 0, -1)) do
        if load_worker(id).feeding > 0 then return false end
    end
    return true
end

local verbs = {}

function verbs.join(request)
    local id, name, identity, salt, max_pages, by_level, per_host, delay, lease, feeding =
        unpack_at('<I3c0I3c0I3c0I6I8BI3I8I8B', request)
    if job.removing then return refuse('REMOVING') end
    if job.identity and job.identity ~= identity then return refuse('SCOPE') end
    local own_expiry = tonumber(call('ZSCORE', EXPIRIES, id) or 0)
    local alone = call('ZCOUNT', EXPIRIES, now + 1, '+inf') == bit_of(own_expiry > now)
    if not alone and (job.per_host ~= per_host or job.delay ~= delay) then return refuse('PACE') end
    renew({id = id, name = name, last_call = 0, feeding = feeding, fetched = 0}, lease)
    job.identity, job.salt = identity, job.salt or salt
    job.max_pages, job.by_level, job.per_host, job.delay = max_pages, by_level, per_host, delay
    if alone then job.reviving = job.failed end
    dismiss_the_silent()
    save_hosts()
    save_job()
    local spent = job.filled > 0 and job.open + job.deferred + job.reviving == 0
    return pack('<I6B', job.salt, bit_of(spent))
end

function verbs.inspect()
    if not job.identity then return refuse('GONE') end
    local expiries, lines, leased = call('ZRANGE', EXPIRIES, 0, -1, 'WITHSCORES'), {}, 0
    for i = 1, #expiries, 2 do
        local worker, held = load_worker(expiries[i]), call('HLEN', LEASES .. expiries[i])
        leased = leased + held
        lines[#lines + 1] = pack('<I3c0I6I6I8B', #worker.name, worker.name, held, worker.fetched,
                                 math.max(now - worker.heard, 0),
                                 bit_of(tonumber(expiries[i + 1]) <= now))
    end
    leased = math.min(leased, job.open) -- the rest are skipped URLs, being reported
    return pack('<BBBI6I6I6I6I6I8I3', bit_of(job.identity == 'list'), job.filled, bit_of(is_done()),
                job.open + job.deferred - leased, leased, job.fetched, job.failed, job.skipped,
                job.bytes, #lines) .. table.concat(lines)
end

-- One step, from a SCAN cursor to the next. The job's own key bars workers, and goes last.
function verbs.remove(cursor)
    if not job.identity then return refuse('GONE') end
    if call('ZCOUNT', EXPIRIES, now + 1, '+inf') > 0 then return refuse('IN_USE') end
    call('UNLINK', EXPIRIES) -- a full server lets a script go on once it has written
    call('HSET', KEYS[1], 'removing', 1)
    local found = call('SCAN', cursor, 'MATCH', prefix .. '*', 'COUNT', STEP)
    for _, key in ipairs(found[2]) do
        if key ~= KEYS[1] then call('UNLINK', key) end
    end
    if found[1] == '0' then call('UNLINK', KEYS[1]) end
    return found[1]
end
