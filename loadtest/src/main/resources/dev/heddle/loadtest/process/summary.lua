-- With only done() defined, wrk runs no Lua per request.
function done(summary)
  local e = summary.errors
  io.write(string.format('{"micros":%d,"requests":%d,"bytes":%d,"errors":%d}\n',
    summary.duration, summary.requests, summary.bytes,
    e.connect + e.read + e.write + e.status + e.timeout))
end
