-- A worker's one call: all that it has to tell, in order, and then what it wants.

local FETCHED, FAILURE, LEFT_OUT, RETURNED = 0, 1, 2, 3 -- enum outcome
local CLAIM_LASTS, CLAIMANT_WAITS, LONGEST_WAIT = 250e3, 20e3, 1e6

-- Each reads its fields from `at`, and returns where they end. One whose lease was taken back
-- changes nothing.
local news = {}

function news.a(worker, text, at)
    local key, name, record, rest = unpack_at('<c12I3c0I3c0', text, at)
    add(key, name, record)
    return rest
end

function news.t(worker, text, at)
    local root, rest = unpack_at('<I3c0', text, at)
    add_root(root)
    return rest
end

function news.s(worker, text, at)
    local ticket, rest = unpack_at('<c8', text, at)
    settle(worker.id, ticket)
    return rest
end

function news.r(worker, text, at)
    local ticket, name, pause, delay, rest = unpack_at('<c8I3c0I8I8', text, at)
    if call('SREM', ON_NETWORK .. worker.id, ticket) > 0 then
        local host = host_named(name)
        if delay > 0 then host.delay = delay end
        vacate(host, pause)
    end
    return rest
end

-- `amount` is the bytes that were fetched, or the wait before a retry.
function news.f(worker, text, at)
    local ticket, outcome, amount, name, record, rest = unpack_at('<c8BI8I3c0I3c0', text, at)
    if call('HDEL', LEASES .. worker.id, ticket) == 0 then return rest end
    settle(worker.id, ticket)
    if outcome == FETCHED then
        job.fetched, job.bytes = job.fetched + 1, job.bytes + amount
        worker.fetched = worker.fetched + 1
    elseif outcome == FAILURE then
        call('RPUSH', FAILED, parcel_of(name, record))
        job.failed = job.failed + 1
    elseif outcome == LEFT_OUT then
        job.skipped = job.skipped + 1
    elseif outcome == RETURNED then
        call('ZADD', RETRIES, now + amount, parcel_of(name, record))
    end
    if outcome < RETURNED then job.open = job.open - 1 end
    return rest
end

-- A worker that releases a host's slot would take it again in the same call, for ever. So one that
-- holds under half of an even share stakes a claim, and meanwhile nobody gets more than that share.
local function update_claim(worker, holding, unsatisfied)
    local share = unsatisfied and job.open > job.busy and job.busy / call('ZCARD', EXPIRIES) or 0
    if 2 * holding < math.floor(share) then
        job.claimant, job.claim_share = worker.id, math.ceil(share)
        job.claim_ends = now + CLAIM_LASTS
        return true
    end
    if job.claimant == worker.id then job.claim_ends = 0 end
    return false
end

-- Returns the leases, packed, and how long it is until asking again may bring more.
local function lend(worker, wanted, holding, reviewing)
    local granted, fields, tickets = {}, {}, {}
    local function grant(name, record, shares_host)
        local ticket = pack(TICKET, worker.last_call, #tickets)
        tickets[#tickets + 1] = ticket
        if not reviewing then note_if_tentative(worker.id, ticket, name, record) end
        fields[#fields + 1] = ticket
        fields[#fields + 1] = parcel_of(name, record)
        granted[#granted + 1] = pack('<c8BI3c0', ticket, bit_of(shares_host), #record, record)
    end

    local wait = LONGEST_WAIT
    if reviewing then
        local found = call('HRANDFIELD', SKIPS, wanted, 'WITHVALUES')
        for i = 1, #found, 2 do
            call('HDEL', SKIPS, found[i])
            grant(found[i], found[i + 1], false)
        end
    else
        local allowed = wanted
        if now < job.claim_ends then allowed = math.min(wanted, job.claim_share - holding) end
        if allowed > 0 then take_turns(allowed, grant) end
        if #tickets > 0 then call('SADD', ON_NETWORK .. worker.id, unpack(tickets)) end
        if update_claim(worker, holding + #tickets, #tickets < wanted) or allowed <= 0 then
            wait = CLAIMANT_WAITS
        elseif #tickets == 0 then
            local latest = now + wait
            wait = math.min(first_score(TURNS) or latest, first_score(RETRIES) or latest) - now
        end
    end
    if #fields > 0 then call('HSET', LEASES .. worker.id, unpack(fields)) end
    return table.concat(granted), math.max(wait, 0)
end

-- A worker numbers its calls, and says which was last `answered`. It repeats its news until then.
function verbs.sync(request, text)
    local id, salt, number, answered, fed, roots_heard, lease, wanted, holding, feeding, fills,
          reviewing, may_dismiss, leaving = unpack_at('<I3c0I6I6I6I6I6I8I2I4BBBBB', request)
    if job.salt ~= salt or job.removing then return refuse('GONE') end
    local worker = load_worker(id)
    if not worker or worker.last_call < fed then return refuse('FORGOT') end
    if number <= worker.last_call then return refuse('STALE') end

    local last_call = worker.last_call
    worker.last_call, worker.feeding = number, feeding
    if last_call > answered then
        take_back(id, answered) -- the news was heard, but the answer was lost
    else
        -- A server that has lost calls may lack the links of a page that is about to finish.
        if last_call < answered then take_back(id, 0) end
        local at = 1
        while at <= #text do at = news[text:sub(at, at)](worker, text, at + 1) end
    end
    if fills > 0 then job.filled = 1 end

    local granted, wait = '', LONGEST_WAIT
    if leaving > 0 then
        dismiss(id)
        call('HDEL', WORKERS, id)
    else
        renew(worker, lease)
        if may_dismiss > 0 then dismiss_the_silent() end
        if wanted > 0 then
            queue_what_is_due()
            granted, wait = lend(worker, wanted, holding, reviewing > 0)
        end
    end
    save_hosts()
    save_job()
    return pack('<I8I8I6B', now, wait, job.open + job.deferred + job.reviving, bit_of(is_done()))
        .. scope_for(id, roots_heard) .. granted
end

return verbs[ARGV[1]](ARGV[2], ARGV[3])
