"""Pictures. matplotlib is an extra, so these modules import it only once they draw."""
