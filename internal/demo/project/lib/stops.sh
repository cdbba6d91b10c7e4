# stops prints every stop, from Aldwick outwards, as name|miles|locks|facilities.
stops() {
	awk '!/^#/' "$CANAL_HOME/data/stops.txt"
}
