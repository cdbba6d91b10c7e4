insert_before canal 'name=${1:-stops}' 'case ${1-} in
-V | --version) echo "canal 0.1.0"; exit ;;
esac
'
