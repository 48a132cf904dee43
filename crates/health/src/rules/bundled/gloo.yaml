# Gloo: solo-kit's api/v1/status.proto at 12d3b74.

# Older releases write the state as the number of its enum, and leave out the zero, Pending. Newer ones write its name,
# which the generic rule reads. A Warning is a spec that was accepted in part.
- &numbered
  apiVersion: gloo.solo.io/v1
  when: has(status.state) && type(status.state) == int
  failed: status.state == 2
  current: status.state == 1
  reason: "['Pending', 'Accepted', 'Rejected', 'Warning'][?status.state].orValue('')"
  message: >-
    'state is ' + ['Pending', 'Accepted', 'Rejected', 'Warning'][?status.state].orValue(string(status.state))
    + (status.?reason.orValue('') == '' ? '' : ': ' + status.reason)
- {<<: *numbered, apiVersion: gateway.solo.io/v1}
