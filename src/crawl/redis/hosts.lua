-- Each host's queue, and whose turn it is. A host is read once in a call, and written at the end.

local HOST = '<I5I3I8I8I8'
local hosts = {}

local function host_named(name)
    local host = hosts[name]
    if host then return host end
    host = {queued = 0, busy = 0, delay = 0, resumes = 0, turn = 0}
    host.stored = call('HGET', HOSTS, name)
    if host.stored then
        host.queued, host.busy, host.delay, host.resumes, host.turn = unpack_at(HOST, host.stored)
    end
    hosts[name] = host
    return host
end

local function limit_of(host)
    return host.delay > 0 and 1 or job.per_host
end

local function enqueue(push, name, record)
    local host = host_named(name)
    call(push, QUEUE .. name, record)
    host.queued = host.queued + 1
end

-- A request has ended. The host rests for `pause`.
local function vacate(host, pause)
    host.busy, job.busy = host.busy - 1, job.busy - 1
    if pause > 0 then host.resumes = math.max(host.resumes, now + pause) end
end

-- A host keeps its place until it is served. A `turn` of 0 is none.
local function update_turns()
    for name, host in pairs(hosts) do
        local turn = 0
        if host.queued > 0 and host.busy < limit_of(host) then
            turn = math.max(host.turn > 0 and not host.served and host.turn or now, host.resumes)
        end
        if turn ~= host.turn then
            if turn > 0 then call('ZADD', TURNS, turn, name) else call('ZREM', TURNS, name) end
            host.turn = turn
        end
    end
end

local function save_hosts()
    update_turns()
    for name, host in pairs(hosts) do
        if host.queued + host.busy + host.delay > 0 or host.resumes > now then
            local packed = pack(HOST, host.queued, host.busy, host.delay, host.resumes, host.turn)
            if packed ~= host.stored then call('HSET', HOSTS, name, packed) end
        elseif host.stored then
            call('HDEL', HOSTS, name)
        end
    end
end

-- Takes up to `wanted` records, evenly from the hosts that have waited longest.
local function take_turns(wanted, take)
    update_turns()
    local names = call('ZRANGEBYSCORE', TURNS, '-inf', now, 'LIMIT', 0, wanted)
    for i, name in ipairs(names) do
        local host = host_named(name)
        local count = math.min(math.ceil(wanted / (#names - i + 1)), host.queued,
                               limit_of(host) - host.busy)
        if count > 0 then
            for _, record in ipairs(call('LPOP', QUEUE .. name, count)) do
                take(name, record, limit_of(host) > 1)
            end
            host.queued, host.busy, host.served = host.queued - count, host.busy + count, true
            job.busy, wanted = job.busy + count, wanted - count
        end
    end
end
