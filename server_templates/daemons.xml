<daemons>
@EACH_APP@
  <daemon>
    <cmd>script_validator --app @APP@ --credit_from_wu --init_script burro_validate --compare_script burro_compare</cmd>
    <output>@APP@_validator.log</output>
    <pid_file>@APP@_validator.pid</pid_file>
  </daemon>
  <daemon>
    <cmd>script_assimilator --app @APP@ --script burro_assimilate</cmd>
    <output>@APP@_assimilator.log</output>
    <pid_file>@APP@_assimilator.pid</pid_file>
  </daemon>
@END@
  <daemon>
    <cmd>burro_feed --watch --jobs 200</cmd>
    <output>burro_feed.log</output>
    <pid_file>burro_feed.pid</pid_file>
  </daemon>
  <daemon>
    <cmd>burro_audit --watch --share 0.5</cmd>
    <output>burro_audit.log</output>
    <pid_file>burro_audit.pid</pid_file>
  </daemon>
  <daemon>
    <cmd>burro_report --watch --out ../html/user/burro.html</cmd>
    <output>burro_report.log</output>
    <pid_file>burro_report.pid</pid_file>
  </daemon>
</daemons>
