import django.db.models.deletion
import searches.models.candidates
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='KnownEvent',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100, unique=True)),
                ('gps', models.FloatField(db_index=True)),
                ('snr', models.FloatField(null=True)),
                ('total_mass', models.FloatField(help_text="Solar masses, in the source's frame", null=True)),
                ('redshift', models.FloatField(null=True)),
            ],
            options={
                'ordering': ['gps'],
            },
        ),
        migrations.CreateModel(
            name='ModelBundle',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('sha256', models.CharField(max_length=64, unique=True)),
                ('name', models.CharField(max_length=200)),
                ('file', models.CharField(max_length=300)),
                ('manifest', models.JSONField()),
                ('created_at', models.DateTimeField(auto_now_add=True)),
            ],
            options={
                'ordering': ['-created_at'],
            },
        ),
        migrations.CreateModel(
            name='StorageFolder',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=32)),
            ],
        ),
        migrations.CreateModel(
            name='Campaign',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200)),
                ('kind', models.CharField(choices=[('search', 'Search'), ('training', 'Training')], default='search', max_length=16)),
                ('state', models.CharField(choices=[('queued', 'Queued'), ('running', 'Running'), ('finished', 'Finished'), ('failed', 'Failed'), ('cancelled', 'Cancelled')], db_index=True, default='queued', max_length=16)),
                ('stage', models.CharField(choices=[('scan', 'Scanning the strain'), ('fit', 'Fitting the noise model'), ('rank', 'Ranking zero lag and slides'), ('finish', 'Working out false-alarm rates'), ('train', 'Training')], default='scan', max_length=16)),
                ('error', models.TextField(blank=True, help_text='Why a failed campaign stopped')),
                ('source', models.JSONField(default=dict, help_text='The strain: files, or a simulation with its seed')),
                ('settings', models.JSONField(default=dict, help_text='Search settings or training settings')),
                ('code_version', models.CharField(max_length=64)),
                ('simulated', models.BooleanField(default=False)),
                ('ifos', models.CharField(blank=True, help_text='For example H1,L1', max_length=32)),
                ('start', models.BigIntegerField(null=True)),
                ('end', models.BigIntegerField(null=True)),
                ('problems', models.JSONField(default=list, help_text='Files left out, and why')),
                ('training_overlap', models.FloatField(default=0, help_text='Detector-seconds of this search that its model was trained on')),
                ('blind', models.BooleanField(default=False)),
                ('box_opened_at', models.DateTimeField(null=True)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('started_at', models.DateTimeField(null=True)),
                ('served_at', models.DateTimeField(help_text='When a worker last took one of its units', null=True)),
                ('finished_at', models.DateTimeField(null=True)),
                ('box_opened_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='opened_boxes', to=settings.AUTH_USER_MODEL)),
                ('owner', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='campaigns', to=settings.AUTH_USER_MODEL)),
                ('parent', models.ForeignKey(help_text='Whose scans are ranked again', null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='children', to='searches.campaign')),
                ('bundle', models.ForeignKey(help_text='The model that a search uses, or that a training made', null=True, on_delete=django.db.models.deletion.PROTECT, related_name='campaigns', to='searches.modelbundle')),
            ],
            options={
                'ordering': ['-id'],
            },
        ),
        migrations.CreateModel(
            name='Candidate',
            fields=[
                ('id', models.CharField(default=searches.models.candidates.new_candidate_id, editable=False, max_length=16, primary_key=True, serialize=False)),
                ('kind', models.CharField(choices=[('coincident', 'Coincident'), ('single', 'Single detector'), ('slid', 'Time slide')], max_length=16)),
                ('ifos', models.CharField(max_length=32)),
                ('time', models.FloatField(help_text='GPS; empty for a slid pair of a closed box', null=True)),
                ('shift', models.FloatField(help_text='s; empty for a slid pair of a closed box', null=True)),
                ('sealed', models.JSONField(editable=False, help_text='Those times until then. Never shown', null=True)),
                ('frequency', models.FloatField(help_text='Hz')),
                ('bandwidth', models.FloatField(help_text='Hz')),
                ('duration', models.FloatField(help_text='s')),
                ('snr', models.FloatField(verbose_name='SNR')),
                ('rank', models.FloatField()),
                ('flags', models.CharField(blank=True, help_text='Separated by commas', max_length=200)),
                ('delay', models.FloatField(help_text='s; second detector minus first', null=True)),
                ('phase', models.FloatField(help_text='rad', null=True)),
                ('correlation', models.FloatField(null=True)),
                ('group', models.CharField(blank=True, help_text='The background that it is judged against', max_length=100)),
                ('trials', models.PositiveSmallIntegerField(default=1)),
                ('far', models.FloatField(help_text='Hz; empty for one detector or with no background', null=True, verbose_name='FAR')),
                ('far_is_upper_limit', models.BooleanField(null=True)),
                ('p_value', models.FloatField(null=True)),
                ('distinct_glitches', models.PositiveIntegerField(help_text='Behind the louder slid pairs', null=True)),
                ('far_exclusive', models.FloatField(help_text='Hz; without louder confident candidates', null=True)),
                ('far_exclusive_is_upper_limit', models.BooleanField(null=True)),
                ('p_value_exclusive', models.FloatField(null=True)),
                ('known_event', models.CharField(blank=True, max_length=100)),
                ('campaign', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='searches.campaign')),
            ],
        ),
        migrations.CreateModel(
            name='HardwareInjection',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(max_length=64)),
                ('ifos', models.CharField(max_length=32)),
                ('start', models.FloatField()),
                ('end', models.FloatField()),
                ('outcome', models.CharField(choices=[('found', 'Found'), ('missed', 'Missed'), ('not_searched', 'Outside the coincident live time')], max_length=16)),
                ('campaign', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='searches.campaign')),
                ('candidate', models.ForeignKey(help_text='The best pair in the stretch', null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='searches.candidate')),
            ],
            options={
                'ordering': ['start', 'kind'],
            },
        ),
        migrations.CreateModel(
            name='Span',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('status', models.CharField(choices=[('analysed', 'Analysed'), ('skipped', 'Skipped'), ('vetoed', 'Vetoed'), ('live', 'Live')], max_length=16)),
                ('ifos', models.CharField(max_length=32)),
                ('start', models.FloatField()),
                ('end', models.FloatField()),
                ('reason', models.TextField(blank=True)),
                ('campaign', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='spans', to='searches.campaign')),
            ],
        ),
        migrations.CreateModel(
            name='Unit',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('stage', models.CharField(choices=[('scan', 'Scanning the strain'), ('fit', 'Fitting the noise model'), ('rank', 'Ranking zero lag and slides'), ('finish', 'Working out false-alarm rates'), ('train', 'Training')], max_length=16)),
                ('index', models.PositiveIntegerField(default=0, help_text='A rank unit has the index of its scan')),
                ('start', models.BigIntegerField(null=True)),
                ('end', models.BigIntegerField(null=True)),
                ('job', models.JSONField(default=dict)),
                ('weight', models.FloatField(default=1, help_text='Detector-seconds')),
                ('state', models.CharField(choices=[('waiting', 'Waiting'), ('running', 'Running'), ('done', 'Done'), ('failed', 'Failed')], default='waiting', max_length=16)),
                ('attempts', models.PositiveSmallIntegerField(default=0)),
                ('due_at', models.DateTimeField(help_text='Not to be tried again before', null=True)),
                ('lease', models.UUIDField(null=True)),
                ('expires_at', models.DateTimeField(null=True)),
                ('worker', models.CharField(blank=True, help_text='host:pid', max_length=300)),
                ('fraction', models.FloatField(default=0)),
                ('seconds', models.FloatField(default=0, help_text='Time that the latest attempt has taken')),
                ('error', models.TextField(blank=True)),
                ('code_version', models.CharField(blank=True, max_length=64)),
                ('file', models.CharField(blank=True, db_index=True, max_length=300)),
                ('summary', models.JSONField(default=dict, help_text='Read through `searches.results`, which minds the box')),
                ('campaign', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='units', to='searches.campaign')),
            ],
        ),
        migrations.AddField(
            model_name='candidate',
            name='scan',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='searches.unit'),
        ),
        migrations.CreateModel(
            name='Upload',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('file', models.CharField(db_index=True, max_length=300)),
                ('campaign', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='uploads', to='searches.campaign')),
            ],
        ),
        migrations.CreateModel(
            name='VetoList',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200)),
                ('ifo', models.CharField(blank=True, help_text='Empty for every detector', max_length=2)),
                ('segments', models.JSONField()),
                ('campaign', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='veto_lists', to='searches.campaign')),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.CreateModel(
            name='Observation',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('ifo', models.CharField(max_length=2)),
                ('time', models.FloatField(help_text='GPS; empty for a slid pair of a closed box', null=True)),
                ('snr', models.FloatField(help_text='Empty where this detector has no trigger', null=True, verbose_name='SNR')),
                ('hrss', models.FloatField(null=True)),
                ('glitch_class', models.CharField(max_length=100)),
                ('probabilities', models.JSONField(help_text='By class, leaving out those under 1e-4')),
                ('latent', models.BinaryField(help_text='Little-endian float32')),
                ('map_x', models.FloatField()),
                ('map_y', models.FloatField()),
                ('map_density', models.FloatField()),
                ('density', models.FloatField()),
                ('gram', models.FloatField()),
                ('density_percentile', models.FloatField(help_text="Among the campaign's windows; 100 is most unusual")),
                ('gram_percentile', models.FloatField(help_text="Among the campaign's windows; 100 is most unusual")),
                ('flags', models.CharField(blank=True, help_text='Separated by commas', max_length=200)),
                ('candidate', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='observations', to='searches.candidate')),
            ],
            options={
                'ordering': ['ifo'],
                'indexes': [models.Index(fields=['glitch_class', 'candidate'], name='by_class')],
                'constraints': [models.UniqueConstraint(fields=('candidate', 'ifo'), name='one_observation')],
            },
        ),
        migrations.AddIndex(
            model_name='unit',
            index=models.Index(fields=['state', 'campaign', 'index'], name='searches_un_state_4439a1_idx'),
        ),
        migrations.AddConstraint(
            model_name='unit',
            constraint=models.UniqueConstraint(fields=('campaign', 'stage', 'index'), name='one_unit'),
        ),
        migrations.AddIndex(
            model_name='candidate',
            index=models.Index(fields=['campaign', 'kind', '-rank', 'time', 'id'], name='campaign_best_first'),
        ),
        migrations.AddIndex(
            model_name='candidate',
            index=models.Index(fields=['kind', '-rank', 'time', 'id'], name='best_first'),
        ),
        migrations.AddIndex(
            model_name='candidate',
            index=models.Index(fields=['campaign', 'time'], name='campaign_by_time'),
        ),
        migrations.AddIndex(
            model_name='candidate',
            index=models.Index(fields=['campaign', 'far'], name='campaign_by_far'),
        ),
        migrations.AddIndex(
            model_name='candidate',
            index=models.Index(fields=['campaign', '-rank'], name='campaign_by_rank'),
        ),
        migrations.AddIndex(
            model_name='candidate',
            index=models.Index(fields=['campaign', '-snr'], name='campaign_by_snr'),
        ),
        migrations.AddIndex(
            model_name='candidate',
            index=models.Index(fields=['campaign', 'frequency'], name='campaign_by_frequency'),
        ),
        migrations.AddIndex(
            model_name='candidate',
            index=models.Index(condition=models.Q(('known_event', ''), _negated=True), fields=['campaign', 'known_event'], name='known'),
        ),
    ]
