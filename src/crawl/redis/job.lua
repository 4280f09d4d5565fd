-- The script's parts are joined in the order of meson.build, and run as one atomic step.
-- KEYS[1] is the job's own key, ARGV[1] a verb, and the rest is packed as wire.h describes.
-- Times are microseconds by the server's clock.

local call, pack, unpack_at = redis.call, struct.pack, struct.unpack
local prefix = KEYS[1]:sub(1, -#'job' - 1)

local SEEN = prefix .. 'seen' -- hash: a URL's key -> ADMITTED, SKIPPED or, if deferred, its depth
local SKIPS = prefix .. 'skips' -- hash: key -> record, until a worker has reported it
local DEFERRED = prefix .. 'deferred' -- hash: key -> parcel, until its level opens
local LEVELS = prefix .. 'levels' -- sorted set: those keys, by depth
local RETRIES = prefix .. 'retries' -- sorted set: parcels, by when they are due
local FAILED = prefix .. 'failed' -- list of parcels
local HOSTS = prefix .. 'hosts' -- hash: name -> HOST
local TURNS = prefix .. 'turns' -- sorted set: hosts with URLs and room, by when they may be asked
local QUEUE = prefix .. 'queue:' -- for each host, a list of records
local ROOTS = prefix .. 'roots' -- sorted set: what seeds have added to the scope, in order
local UNSETTLED = prefix .. 'unsettled' -- hash: ticket and id -> the host of a tentative seed
local WORKERS = prefix .. 'workers' -- hash: id -> WORKER
local EXPIRIES = prefix .. 'expiries' -- sorted set: ids, by when their leases end
local LEASES = prefix .. 'leases:' -- for each worker, a hash: ticket -> parcel
local ON_NETWORK = prefix .. 'busy:' -- for each worker, the set of tickets not yet released

-- A record is a URL as record.c writes it. A parcel is its host's name, and then the record.
local function parcel_of(name, record)
    return pack('<I3c0', #name, name) .. record
end

local function open_parcel(parcel)
    local name, rest = unpack_at('<I3c0', parcel)
    return name, parcel:sub(rest)
end

local clock = call('TIME')
local now = clock[1] * 1e6 + clock[2]

local job = {
    open = 0, -- URLs that are queued, leased or waiting for a retry
    busy = 0, -- of those, the ones on the network
    deferred = 0, fetched = 0, failed = 0, skipped = 0, bytes = 0,
    pages = 0, -- that count against max_pages
    level = 0,
    reviving = 0, -- failed URLs that have yet to be queued again
    roots = 0, unsettled = 0,
    filled = 0,
    claim_ends = 0,
}
local stored_job = {}
do
    local fields = call('HGETALL', KEYS[1])
    for i = 1, #fields, 2 do
        local value = tonumber(fields[i + 1]) or fields[i + 1]
        job[fields[i]], stored_job[fields[i]] = value, value
    end
end

local function save_job()
    local changes = {}
    for field, value in pairs(job) do
        if value ~= stored_job[field] then
            changes[#changes + 1] = field
            changes[#changes + 1] = value
        end
    end
    if #changes > 0 then call('HSET', KEYS[1], unpack(changes)) end
end

-- client.c knows these words.
local function refuse(word)
    return redis.error_reply('GYRE_' .. word .. ' refused')
end

local function bit_of(truth)
    return truth and 1 or 0
end
