# Sourced by the other scripts here.
set -euo pipefail

CONFIGURATION=/etc/broadsheet/solr
CORES=(articles categories)

export SOLR_LOGS_REQUESTLOG_ENABLED=false SOLR_ULIMIT_CHECKS=false GC_LOG_OPTS=-Xlog:disable
export LOG4J_PROPS=$CONFIGURATION/log4j2.xml
# The JVM metrics stream flight-recorder events through the heap, which a busy Solr then spends its time collecting.
export SOLR_METRICS_JVM_ENABLED=false
# The security manager looks up each caller's name on the one thread that accepts them, so slow DNS would stall all of
# Solr.
export SOLR_SECURITY_MANAGER_ENABLED=false
# Half the memory of the default collector, and no slower on a small heap.
export GC_TUNE=${GC_TUNE:--XX:+UseSerialGC -Xmn64m}

call() {
    curl -sS --fail-with-body --config <(echo "user = broadsheet:$(cat /run/secrets/password)") "$@"
}

holds() { compgen -G "$SOLR_HOME/$1*/core.properties" >/dev/null; }
