"""Looking at results: candidate lists and pages, significance plots and exports."""
